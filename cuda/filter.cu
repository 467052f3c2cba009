/* Each filter is a kernel of its own, so that none pays for another's registers. */
#include "cuda/block.cuh"
#include "cuda/kernels.h"
#include "op_gpu_filters.h"
#include "ops/core/dispatch.h"
#include "ops/core/gpu_filter.cuh"

enum { TILE_WIDTH = 32, TILE_ROWS = FILTER_BLOCK_THREADS / TILE_WIDTH };

/* For an item that skips the filter. A warp takes a row. */
KERNEL_FN void begin_rows(const Task *task, const Surface *target, Share share) {
    uint32_t nbytes = (uint32_t)target->format.width * target->format.layout.pixel_nbytes;
    uint32_t lane = threadIdx.x % WARP;
    for (int64_t y = target->rows.top + (int64_t)(share.number / WARP); y < target->rows.bottom;
         y += (int64_t)(share.count / WARP)) {
        uint8_t *row = surface_row(target, (int32_t)y);
        if (task->base.pixels)
            team_copy(row, surface_row(&task->base, (int32_t)y), nbytes, lane, WARP);
        else
            for (uint32_t at = lane; at < nbytes; at += WARP)
                row[at] = 0;
    }
}

template <int KERNEL>
__global__ void __launch_bounds__(FILTER_BLOCK_THREADS, FILTER_BLOCKS_AT_ONCE<KERNEL>)
    filter_kernel(const Task *tasks) {
    const Task *task = &tasks[blockIdx.y];
    const Surface target = task->target;
    const uint64_t *args = task->args;
    /* From global memory, nvcc can tell that all threads read the same and so branch alike. */
    __builtin_assume(__isGlobal(args));
    Share share = {(uint64_t)blockIdx.x * FILTER_BLOCK_THREADS + threadIdx.x,
                   (uint64_t)gridDim.x * FILTER_BLOCK_THREADS};
    if (!task->mark_count) {
        if (task->base.pixels != target.pixels)
            begin_rows(task, &target, share);
        return;
    }
    if (filter_share<KERNEL>(args, task->inputs, &target, share))
        return;
    uint32_t across = (uint32_t)(target.format.width + TILE_WIDTH - 1) / TILE_WIDTH;
    uint32_t down = (uint32_t)(target.rows.bottom - target.rows.top + TILE_ROWS - 1) / TILE_ROWS;
    for (uint32_t tile = blockIdx.x; tile / across < down; tile += gridDim.x) {
        int32_t x = (int32_t)(tile % across * TILE_WIDTH + threadIdx.x % TILE_WIDTH);
        int32_t y = target.rows.top + (int32_t)(tile / across * TILE_ROWS + threadIdx.x / TILE_WIDTH);
        if (x >= target.format.width || y >= target.rows.bottom)
            continue;
        ThreadPlace nowhere = {0, 0, 0, 0};
        compute_pixel(KERNEL, args, task->inputs, nowhere, surface_pixel(&target, x, y), target.format.layout,
                      x, y);
    }
}

typedef struct {
    void (*function)(const Task *tasks);
    size_t thread_pixels;
} FilterKernel;

#define KERNEL_FILTER(name)                                                                                  \
    case KERNEL_OF_##name:                                                                                   \
        return {filter_kernel<KERNEL_OF_##name>, FILTER_THREAD_PIXELS<KERNEL_OF_##name>};
#define KERNEL_MOVER(name) KERNEL_FILTER(name)
#define KERNEL_PATTERN(name)
#define KERNEL_SHAPE(name)
#define KERNEL_STROKE(name)
#define KERNEL_PROBE(name)
#define KERNEL_THREAD(name) KERNEL_FILTER(name)
#define KERNEL_NONE(name)

static FilterKernel kernel_numbered(int kernel) {
    switch (kernel) {
#define OP(name, body) KERNEL_##body(name)
#include "ops/registry.def"
#undef OP
    default:
        return {NULL, 1};
    }
}

cudaError_t launch_filter(int kernel, const Task *tasks, uint32_t count, Extent extent, cudaStream_t stream) {
    size_t across = (size_t)(extent.width + TILE_WIDTH - 1) / TILE_WIDTH;
    size_t down = (size_t)(extent.rows + TILE_ROWS - 1) / TILE_ROWS;
    FilterKernel chosen = kernel_numbered(kernel);
    dim3 grid((uint32_t)((across * down + chosen.thread_pixels - 1) / chosen.thread_pixels), count);
    void *arguments[] = {&tasks};
    return cudaLaunchKernel((const void *)chosen.function, grid, dim3(FILTER_BLOCK_THREADS), arguments, 0,
                            stream);
}

KernelShape filter_shape(int kernel) {
    return {(const void *)kernel_numbered(kernel).function, FILTER_BLOCK_THREADS};
}
