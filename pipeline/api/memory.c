#include "pipeline/api/memory.h"

#include "cuda/cuda_backend.h"
#include "pipeline/base/thread_state.h"

#include <stdlib.h>
#include <unistd.h>

#define LEAST_KEPT_NBYTES MIB(1) /* on the host, where malloc keeps smaller blocks itself */
#define MAX_KEPT_NBYTES MIB(1024)
#define MAX_UNSETTLED_NBYTES MIB(384)
enum { ALWAYS_KEPT_COUNT = 4, MAX_KEPT_COUNT = 256, MAX_UNSETTLED_COUNT = 8, HOST_ALIGNMENT = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RenderMemory *newest;
static uint64_t return_count;

static void lock_kept(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_kept(void) {
    pthread_mutex_unlock(&lock);
}

/* A child can use none of the GPU's blocks, and would only copy the host's. */
static void forget_kept(void) {
    newest = NULL;
    unlock_kept();
}

static void watch_forks(void) {
    pthread_atfork(lock_kept, unlock_kept, forget_kept);
}

typedef struct {
    void (*function)(void *);
    void *argument;
} Call;

static void *make_call(void *context) {
    const Call *call = context;
    thread_state_start();
    call->function(call->argument);
    return NULL;
}

void call_apart_from_caller(int device, void (*function)(void *), void *argument) {
    Call call = {function, argument};
    pthread_t thread;
    if (device > RENDER_HOST && pthread_create(&thread, NULL, make_call, &call) == 0)
        pthread_join(thread, NULL);
    else
        function(argument);
}

static void free_list(void *list) {
    for (RenderMemory *memory = list, *older; memory; memory = older) {
        older = memory->older;
        if (memory->device == RENDER_HOST)
            free(memory->data);
        else
            cuda_free(memory->device, memory->data);
        free(memory);
    }
}

/* With the lock held. Takes a device's oldest blocks off the list, until the rest are within the limits. */
static RenderMemory *take_excess(int device, size_t max_count) {
    RenderMemory *excess = NULL;
    size_t count = 0;
    size_t nbytes = 0;
    for (RenderMemory **link = &newest, *memory; (memory = *link);) {
        count += memory->device == device;
        nbytes += memory->device == device ? memory->nbytes : 0;
        if (memory->device != device ||
            (count <= max_count && (count <= ALWAYS_KEPT_COUNT || nbytes <= MAX_KEPT_NBYTES))) {
            link = &memory->older;
            continue;
        }
        *link = memory->older;
        memory->older = excess;
        excess = memory;
    }
    return excess;
}

void memory_trim(int device) {
    lock_kept();
    RenderMemory *all = take_excess(device, 0);
    unlock_kept();
    free_list(all);
}

void render_memory_free(RenderMemory *memory) {
    if (!memory || --memory->reference_count)
        return;
    int device = memory->device;
    bool inherited = memory->process != getpid();
    if (device == RENDER_HOST && (memory->nbytes < LEAST_KEPT_NBYTES || inherited)) {
        free_list(memory);
    } else if (!inherited) {
        lock_kept();
        memory->settled = device == RENDER_HOST;
        memory->return_number = ++return_count;
        memory->older = newest;
        newest = memory;
        RenderMemory *excess = take_excess(device, MAX_KEPT_COUNT);
        unlock_kept();
        if (excess)
            call_apart_from_caller(device, free_list, excess);
    }
}

/* `worth_waiting` is set if enough blocks would do, once the GPU is done with them. */
static RenderMemory *take_kept(int device, size_t nbytes, bool *worth_waiting) {
    size_t unsettled_count = 0;
    lock_kept();
    RenderMemory **link = &newest;
    for (; *link; link = &(*link)->older) {
        bool fits = (*link)->device == device && (*link)->nbytes >= nbytes && (*link)->nbytes / 2 <= nbytes;
        if (fits && (*link)->settled)
            break;
        unsettled_count += fits;
    }
    RenderMemory *memory = *link;
    if (memory)
        *link = memory->older;
    unlock_kept();
    *worth_waiting =
        unsettled_count >= MAX_UNSETTLED_COUNT || unsettled_count * nbytes >= MAX_UNSETTLED_NBYTES;
    return memory;
}

/* A consumer drops an array while its kernels are still queued, on streams that we cannot know and that may
 * be gone by now. Waiting for the whole GPU covers them all, and is done once for several blocks. */
static bool settle(int device, Error *error) {
    lock_kept();
    uint64_t returned_before = return_count;
    unlock_kept();
    if (!cuda_wait_for_all(device, error))
        return false;
    lock_kept();
    for (RenderMemory *memory = newest; memory; memory = memory->older)
        memory->settled |= memory->device == device && memory->return_number <= returned_before;
    unlock_kept();
    return true;
}

static void *allocate(int device, size_t nbytes, Error *error) {
    if (device > RENDER_HOST)
        return cuda_allocate(device, nbytes, error);
    void *data = aligned_alloc(HOST_ALIGNMENT, round_up(nbytes, HOST_ALIGNMENT));
    if (!data)
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return data;
}

static RenderMemory *take_fresh(int device, size_t nbytes, Error *error) {
    RenderMemory *memory = calloc(1, sizeof *memory);
    void *data = memory || fail_memory(error) ? allocate(device, nbytes, error) : NULL;
    if (memory && !data) {
        memory_trim(device);
        data = allocate(device, nbytes, error);
    }
    if (!data) {
        free(memory);
        return NULL;
    }
    *memory = (RenderMemory){data, nbytes, device, getpid()};
    return memory;
}

RenderMemory *memory_take(int device, size_t nbytes, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    nbytes = MAX(nbytes, 1);
    bool worth_waiting = false;
    RenderMemory *memory = take_kept(device, nbytes, &worth_waiting);
    if (!memory && worth_waiting) {
        if (!settle(device, error))
            return NULL;
        memory = take_kept(device, nbytes, &worth_waiting);
    }
    if (!memory)
        memory = take_fresh(device, nbytes, error);
    if (memory) {
        memory->older = NULL;
        memory->reference_count = 1;
    }
    return memory;
}
