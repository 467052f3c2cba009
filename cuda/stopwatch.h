/* Times a batch's spans with pairs of events, for --trace and --timings. With neither it does nothing. */
#pragma once

#include "cuda/device.h"
#include "pipeline/plan/span.h"

/* A stream, as the trace shows it. */
typedef struct {
    int number;
    double traced_until;
} Track;

/* Zeroed at first. Its events serve one batch after another. */
typedef struct {
    Buffer laps;
    size_t used;
} Stopwatch;

static inline bool is_timed(const CudaDevice *device) {
    return device->options.trace || device->options.timings;
}

/* A span whose place is the plan's node count is the gathering of the pieces. */
bool stopwatch_start(Stopwatch *watch, const CudaDevice *device, const Batch *batch, Span span, Track *track,
                     cudaStream_t stream, Error *error);
bool stopwatch_stop(Stopwatch *watch, cudaStream_t stream, Error *error);
/* Once the batch is done. */
bool stopwatch_report(const Stopwatch *watch, const CudaDevice *device, const Batch *batch, Error *error);
void stopwatch_free(Stopwatch *watch);
