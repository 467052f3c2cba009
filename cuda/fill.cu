/* Lays out the marks that the host left to tapes. */
#include "cuda/kernels.h"
#include "pipeline/plan/mark_fill.h"

enum { FILL_THREADS = 256, MAX_FILL_BLOCKS = 1024 /* for one op of one image */ };

__global__ void __launch_bounds__(FILL_THREADS) fill_kernel(const MarkFill *fills) {
    fill_marks(&fills[blockIdx.x], blockIdx.y * FILL_THREADS + threadIdx.x, gridDim.y * FILL_THREADS);
}

cudaError_t launch_fill(const MarkFill *fills, uint32_t count, uint32_t max_mark_count, cudaStream_t stream) {
    void *arguments[] = {&fills};
    dim3 grid(count, MIN((max_mark_count - 1) / FILL_THREADS + 1, (uint32_t)MAX_FILL_BLOCKS));
    return cudaLaunchKernel((const void *)fill_kernel, grid, dim3(FILL_THREADS), arguments, 0, stream);
}
