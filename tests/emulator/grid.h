/* Runs a kernel's blocks one after another, with a block's threads as fibers that take turns at barriers. */
#pragma once

#include "tests/emulator/cuda_runtime_api.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    unsigned x, y, z;
} uint3;

extern uint3 threadIdx, blockIdx, blockDim, gridDim;

typedef struct {
    uint3 grid, block;
    void (*call)(const void *arguments);
} Kernel;

/* The caller holds the device's lock. */
void run_grid(const Kernel *kernel, const void *arguments);

/* Waits for the block's threads, and counts those that voted. */
unsigned meet_block(bool vote);

typedef struct {
    uint64_t value;  /* of the source lane */
    uint32_t ballot; /* the lanes whose value is not zero */
    uint32_t equal;  /* the lanes whose value is this one's, if the source is MATCH_LANES */
} WarpResult;

enum { MATCH_LANES = 32 };

/* Waits for the lanes of `mask`. */
WarpResult meet_warp(uint32_t mask, uint64_t value, unsigned source_lane);
unsigned own_lane(void);

/* runtime.c: what a launch needs of the runtime. The arguments are copied. */
cudaError_t enqueue_kernel(Kernel kernel, const void *arguments, size_t nbytes, cudaStream_t stream);
bool device_can_reach(const void *address);

#ifdef __cplusplus
}
#endif
