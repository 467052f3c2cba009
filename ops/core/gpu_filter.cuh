/* On a GPU a filter runs as a thread per pixel, unless it has a quicker way to the same pixels. */
#pragma once

#include "ops/core/kernel_numbers.h"
#include "pipeline/surface/surface.h"

enum { FILTER_BLOCK_THREADS = 256 };

/* A thread's place among those of one image. They come in whole warps. */
typedef struct {
    uint64_t number, count;
} Share;

/* Works out this thread's share of the target. False, in every thread, leaves it to a thread per pixel. */
template <int KERNEL> KERNEL_FN bool filter_share(const void *, const Surface *, const Surface *, Share) {
    return false;
}

/* Blocks that must fit on a multiprocessor together, which caps a kernel's registers. 0 leaves it to nvcc. */
template <int KERNEL> constexpr int FILTER_BLOCKS_AT_ONCE = 0;

/* About how many pixels there are for each thread. */
template <int KERNEL> constexpr int FILTER_THREAD_PIXELS = 4;

/* Makes NAME_share the op's way. */
#define GPU_FILTER(name)                                                                                     \
    template <>                                                                                              \
    __device__ __forceinline__ bool filter_share<KERNEL_OF_##name>(const void *args, const Surface *inputs,  \
                                                                   const Surface *target, Share share) {     \
        return name##_share(args, inputs, target, share);                                                    \
    }
