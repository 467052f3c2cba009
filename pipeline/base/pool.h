/* Parallel loops, which may nest: a thread with nothing to do joins the newest loop. */
#pragma once

#include "pipeline/base/cores.h"
#include "pipeline/base/portable.h"

#include <pthread.h>

typedef struct Pool Pool;
typedef void PoolBody(void *context, size_t turn);

/* Counts the caller as one thread. Threads start on demand; NULL when memory runs out. */
Pool *pool_create(int thread_count);
void pool_destroy(Pool *pool);
int pool_thread_count(const Pool *pool);
/* 0 outside the pool's own threads. */
int pool_thread_number(void);
/* Turns start in rising order, and the call returns when all have ended. */
void pool_for(Pool *pool, size_t turn_count, PoolBody *body, void *context);

/* Work that nobody waits for in the pool. It is the caller's, who may free it from `run` on. */
typedef struct PoolTask {
    struct PoolTask *next;
    void (*run)(struct PoolTask *task);
} PoolTask;

/* Tasks start in order, when a thread has no loop to join. False if there is no thread to run it. */
bool pool_submit(Pool *pool, PoolTask *task);

/* Lets the holders of tickets 0, 1, 2... through one at a time. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    uint64_t serving;
} Turnstile;

#define TURNSTILE_START ((Turnstile){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0})
void turnstile_enter(Turnstile *turnstile, uint64_t ticket);
void turnstile_leave(Turnstile *turnstile);
