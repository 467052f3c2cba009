/* What a user may choose about how a job is rendered. None of it changes a byte, and all zeros is a good
 * start.
 */
#pragma once

#include "pipeline/plan/backend.h"

typedef enum { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA } BackendChoice;

enum { MAX_THREADS = 1024, MAX_DEVICE = 1023, LEAST_MEMORY = 64 * 1024 };

typedef struct {
    BackendChoice backend;
    int device;
    int threads;
    int streams; /* the most that one item's graph is spread over */
    size_t memory;
    bool no_fuse;
    struct Timings *timings; /* to add to, or NULL */
    /* For tests: poisoned memory, and stand-ins for the back ends. */
    bool poisons;
    BackendOpener *open_cpu, *open_gpu;
} RendererOptions;
