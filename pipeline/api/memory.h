/* Memory for arrays that the library hands out. Fresh memory is slow to get, from the kernel as from CUDA, so
 * what comes back is kept for the next batch. All jobs share it, as arrays outlive their jobs. */
#pragma once

#include "include/render.h"
#include "pipeline/base/error.h"

#include <stdatomic.h>

struct RenderMemory {
    void *data;
    size_t nbytes;
    int device;
    int process;
    atomic_int reference_count; /* render_memory_free takes one off */
    RenderMemory *older;        /* among those that are kept */
    uint64_t return_number;
    bool settled; /* no stream has work pending on it */
};

/* These two are for the library's own threads. */
RenderMemory *memory_take(int device, size_t nbytes, Error *error);
/* Frees all that is kept for the device. */
void memory_trim(int device);

/* A call to CUDA sets its thread's device, so for a GPU the function runs on a thread of its own. */
void call_apart_from_caller(int device, void (*function)(void *), void *argument);
