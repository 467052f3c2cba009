#include "pipeline/base/pool.h"

#include "pipeline/base/thread_state.h"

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
    PoolTask *first_task, *last_task;
    size_t task_count;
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

/* Entered and left with the lock held. */
static void take_task(Pool *pool) {
    PoolTask *task = pool->first_task;
    pool->first_task = task->next;
    pool->task_count--;
    pthread_mutex_unlock(&pool->lock);
    task->run(task);
    pthread_mutex_lock(&pool->lock);
}

static void *help(void *context) {
    Pool *pool = context;
    thread_state_start();
    pthread_mutex_lock(&pool->lock);
    thread_number = ++pool->numbered_count;
    while (!pool->closing) {
        if (pool->newest || pool->first_task) {
            pool->idle_count--;
            if (pool->newest)
                take_turn(pool, pool->newest);
            else
                take_task(pool);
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
    for (size_t woken = 0; woken < MIN(turn_count - 1, (size_t)pool->idle_count); woken++)
        pthread_cond_signal(&pool->has_work);
    while (loop.started < turn_count)
        take_turn(pool, &loop);
    while (loop.ended < turn_count)
        pthread_cond_wait(&loop.all_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&loop.all_ended);
}

bool pool_submit(Pool *pool, PoolTask *task) {
    pthread_mutex_lock(&pool->lock);
    start_helpers(pool, pool->task_count + 1);
    bool has_thread = pool->helper_count > 0;
    if (has_thread) {
        task->next = NULL;
        *(pool->first_task ? &pool->last_task->next : &pool->first_task) = task;
        pool->last_task = task;
        pool->task_count++;
        pthread_cond_signal(&pool->has_work);
    }
    pthread_mutex_unlock(&pool->lock);
    return has_thread;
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
