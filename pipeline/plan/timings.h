/* What --timings prints: the time of each node of the plan, by back end and launch shape. */
#pragma once

#include "pipeline/plan/span.h"

#include <pthread.h>

typedef struct {
    const char *backend;
    uint32_t place;
    Launch launch; /* as span_launch gives it */
    uint32_t first_item;
    char *title;
    double pixel_count, seconds;
    double occupancy; /* the share of a multiprocessor's warps that the kernel can fill; 0 if not known */
} TimingRow;

typedef struct Timings {
    pthread_mutex_t lock;
    pthread_mutex_t gpu_turn; /* held by the one batch that is on the GPU */
    Buffer rows;              /* of TimingRow; `failed` if any were lost */
} Timings;

#define NO_TIMINGS                                                                                           \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .gpu_turn = PTHREAD_MUTEX_INITIALIZER }

/* Any thread may call this. */
void timings_add(Timings *timings, const char *backend, const Batch *batch, Span span, double seconds,
                 double occupancy);
/* Into the plan's order, and then the items'. */
void timings_sort(Timings *timings);
void timings_free(Timings *timings);
