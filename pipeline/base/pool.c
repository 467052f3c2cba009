#include "pipeline/base/pool.h"

#include <stdlib.h>

typedef struct Loop {
    struct Loop *older;
    PoolBody *body;
    void *context;
    size_t turn_count, started, ended;
    pthread_cond_t all_ended;
} Loop;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    Loop *newest; /* loops with turns left to start */
    int thread_count, helper_count, numbered_count, idle_count;
    bool closing;
    pthread_t helpers[];
};

static _Thread_local int thread_number;

/* Entered and left with the lock held. */
static void take_turn(Pool *pool, Loop *loop) {
    size_t turn = loop->started++;
    if (loop->started == loop->turn_count) {
        Loop **link = &pool->newest;
        while (*link != loop)
            link = &(*link)->older;
        *link = loop->older;
    }
    pthread_mutex_unlock(&pool->lock);
    loop->body(loop->context, turn);
    pthread_mutex_lock(&pool->lock);
    if (++loop->ended == loop->turn_count)
        pthread_cond_signal(&loop->all_ended);
}

static void *help(void *context) {
    Pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    thread_number = ++pool->numbered_count;
    while (!pool->closing) {
        if (pool->newest) {
            pool->idle_count--;
            take_turn(pool, pool->newest);
            pool->idle_count++;
        } else {
            pthread_cond_wait(&pool->has_work, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A thread that cannot start only costs speed. */
static void start_helpers(Pool *pool, size_t wanted) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MIB(2));
    while ((size_t)pool->idle_count < wanted && pool->helper_count < pool->thread_count - 1 &&
           pthread_create(&pool->helpers[pool->helper_count], &attributes, help, pool) == 0) {
        pool->helper_count++;
        pool->idle_count++;
    }
    pthread_attr_destroy(&attributes);
}

Pool *pool_create(int thread_count) {
    Pool *pool = calloc(1, sizeof *pool + (size_t)thread_count * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pool->thread_count = thread_count;
    return pool;
}

void pool_destroy(Pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i], NULL);
    free(pool);
}

int pool_thread_count(const Pool *pool) {
    return pool->thread_count;
}

int pool_thread_number(void) {
    return thread_number;
}

void pool_for(Pool *pool, size_t turn_count, PoolBody *body, void *context) {
    if (turn_count < 2 || pool->thread_count < 2) {
        for (size_t turn = 0; turn < turn_count; turn++)
            body(context, turn);
        return;
    }
    Loop loop = {.body = body, .context = context, .turn_count = turn_count};
    pthread_cond_init(&loop.all_ended, NULL);
    pthread_mutex_lock(&pool->lock);
    loop.older = pool->newest;
    pool->newest = &loop;
    start_helpers(pool, turn_count - 1);
    pthread_cond_broadcast(&pool->has_work);
    while (loop.started < turn_count)
        take_turn(pool, &loop);
    while (loop.ended < turn_count)
        pthread_cond_wait(&loop.all_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&loop.all_ended);
}

void turnstile_enter(Turnstile *turnstile, uint64_t ticket) {
    pthread_mutex_lock(&turnstile->lock);
    while (turnstile->serving != ticket)
        pthread_cond_wait(&turnstile->moved, &turnstile->lock);
    pthread_mutex_unlock(&turnstile->lock);
}

void turnstile_leave(Turnstile *turnstile) {
    pthread_mutex_lock(&turnstile->lock);
    turnstile->serving++;
    pthread_cond_broadcast(&turnstile->moved);
    pthread_mutex_unlock(&turnstile->lock);
}
