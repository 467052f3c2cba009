/* Streams that are as lazy as CUDA allows: work runs only once something waits for it, so a missing wait
 * reads stale bytes every time. The caller holds the device's lock. */
#pragma once

#include "tests/emulator/cuda_runtime_api.h"

#include <stdint.h>

/* A stream's first `count` pieces of work. */
typedef struct {
    cudaStream_t stream;
    uint64_t count;
} StreamPoint;

typedef void WorkFunction(void *payload);

/* Streams last as long as the process, since events may outlive them. */
cudaStream_t stream_create(void);
/* Returns room for the work's payload. */
void *stream_add(cudaStream_t stream, WorkFunction *run, size_t payload_nbytes);
void stream_add_wait(cudaStream_t stream, StreamPoint point);
StreamPoint stream_end(cudaStream_t stream);
void run_up_to(StreamPoint point);
void run_all_streams(void);
