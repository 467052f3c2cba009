/* What nvcc gives a .cu file, in plain C++. The emulated build and clang-tidy both include this first.
 * Define here any further built-in that a kernel comes to use. */
#pragma once
#pragma GCC system_header

#include "tests/emulator/grid.h"

#include <math.h>
#include <string.h>
#include <type_traits>

#define __CUDACC__ 1
#define __global__
#define __device__
#define __grid_constant__
#define __constant__
#define __forceinline__ inline __attribute__((unused))
#define __launch_bounds__(...)
#define __align__(nbytes) __attribute__((aligned(nbytes)))
/* Blocks run one at a time, so they can all use the same memory. */
#define __shared__ static __attribute__((section("emulated_shared")))
#ifndef __clang__
#define __builtin_assume(condition) ((condition) ? (void)0 : __builtin_trap())
#endif

struct dim3 : uint3 {
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : uint3{x, y, z} {}
};

struct alignas(8) uint2 {
    unsigned x, y;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

inline uint2 make_uint2(unsigned x, unsigned y) {
    return {x, y};
}

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) {
    return {x, y, z, w};
}

/* A kernel's arguments, by value. */
template <class... Types> struct Arguments {
    bool take(void **) {
        return true;
    }
    template <class Function, class... Earlier> void call(Function kernel, const Earlier &...earlier) const {
        kernel(earlier...);
    }
};

template <class First, class... Rest> struct Arguments<First, Rest...> {
    First first;
    Arguments<Rest...> rest;
    bool take(void **addresses) {
        memcpy(&first, addresses[0], sizeof first);
        if constexpr (std::is_pointer_v<First>)
            if (!device_can_reach(first))
                return false;
        return rest.take(addresses + 1);
    }
    template <class Function, class... Earlier> void call(Function kernel, const Earlier &...earlier) const {
        rest.call(kernel, earlier..., first);
    }
};

/* There is no dynamic shared memory. */
template <class... Types>
cudaError_t launch_typed(void (*kernel)(Types...), dim3 grid, dim3 block, void **addresses,
                         size_t shared_nbytes, cudaStream_t stream) {
    struct Call {
        void (*kernel)(Types...);
        Arguments<Types...> arguments;
    } call = {kernel, {}};
    if (shared_nbytes || !call.arguments.take(addresses))
        return cudaErrorInvalidValue;
    auto run = [](const void *copy) { ((const Call *)copy)->arguments.call(((const Call *)copy)->kernel); };
    return enqueue_kernel(Kernel{grid, block, run}, &call, sizeof call, stream);
}

/* Callers write `(const void *)kernel`. Dropping the cast keeps the kernel's parameter types. */
#define DROP_CAST(type)
#define cudaLaunchKernel(kernel, ...) launch_typed(DROP_CAST kernel, __VA_ARGS__)

inline void __syncthreads() {
    meet_block(false);
}

inline int __syncthreads_count(int vote) {
    return (int)meet_block(vote);
}

inline int __syncthreads_or(int vote) {
    return meet_block(vote) != 0;
}

inline int __syncthreads_and(int vote) {
    return meet_block(!vote) == 0;
}

inline void __syncwarp(unsigned mask = ~0U) {
    meet_warp(mask, 0, 0);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return meet_warp(mask, vote != 0, 0).ballot;
}

inline int __any_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}

inline int __all_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, !vote) == 0;
}

inline unsigned __match_any_sync(unsigned mask, uint64_t value) {
    return meet_warp(mask, value, MATCH_LANES).equal;
}

template <class T> T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
    static_assert(std::is_arithmetic_v<T>);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = meet_warp(mask, bits, (own_lane() & -width) | (lane & (width - 1))).value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    unsigned lane = own_lane() % width;
    return __shfl_sync(mask, value, lane >= delta ? lane - delta : lane, width);
}

template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    unsigned lane = own_lane() % width;
    return __shfl_sync(mask, value, lane + delta < width ? lane + delta : lane, width);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, int flipped) {
    return __shfl_sync(mask, value, own_lane() ^ flipped);
}

inline int __clz(int word) {
    return word ? __builtin_clz(word) : 32;
}

inline int __clzll(long long word) {
    return word ? __builtin_clzll(word) : 64;
}

#define __isGlobal(pointer) true
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll

inline unsigned __brev(unsigned word) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed = reversed << 1 | (word >> bit & 1);
    return reversed;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned picked = 0;
    for (int i = 0; i < 4; i++)
        picked |= (unsigned)(((uint64_t)high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return picked;
}

inline unsigned __dp4a(unsigned left, unsigned right, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += (left >> shift & 255) * (right >> shift & 255);
    return sum;
}

#define DEFINE_BYTEWISE(name, result)                                                                        \
    inline unsigned name(unsigned left, unsigned right) {                                                    \
        unsigned word = 0;                                                                                   \
        for (int shift = 0; shift < 32; shift += 8) {                                                        \
            unsigned a = left >> shift & 255, b = right >> shift & 255;                                      \
            word |= ((result)&255) << shift;                                                                 \
        }                                                                                                    \
        return word;                                                                                         \
    }
DEFINE_BYTEWISE(__vabsdiffu4, a > b ? a - b : b - a)
DEFINE_BYTEWISE(__vcmpeq4, a == b ? 255 : 0)
DEFINE_BYTEWISE(__vcmpleu4, a <= b ? 255 : 0)
DEFINE_BYTEWISE(__vhaddu4, (a + b) / 2)
DEFINE_BYTEWISE(__vsub4, a - b)

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) << shift % 32 >> 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) >> shift % 32);
}

inline int __double2hiint(double value) {
    int halves[2];
    memcpy(halves, &value, sizeof value);
    return halves[1];
}

inline int __double2int_rz(double value) {
    return value != value ? INT32_MIN : (int)fmin(fmax(value, INT32_MIN), INT32_MAX);
}

inline float __int_as_float(int bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

inline unsigned __umulhi(unsigned left, unsigned right) {
    return (unsigned)((uint64_t)left * right >> 32);
}

inline uint64_t __umul64hi(uint64_t left, uint64_t right) {
    return (uint64_t)((unsigned __int128)left * right >> 64);
}

template <class T> T __ldg(const T *address) {
    return *address;
}

/* Fibers change only at barriers, so a plain update is atomic. */
#define DEFINE_ATOMIC(name, result)                                                                          \
    template <class T> T name(T *address, std::common_type_t<T> value) {                                     \
        T old = *address;                                                                                    \
        *address = result;                                                                                   \
        return old;                                                                                          \
    }
DEFINE_ATOMIC(atomicAdd, old + value)
DEFINE_ATOMIC(atomicAnd, old &value)
DEFINE_ATOMIC(atomicExch, value)
DEFINE_ATOMIC(atomicMax, old > value ? old : value)
DEFINE_ATOMIC(atomicMin, old < value ? old : value)
DEFINE_ATOMIC(atomicOr, old | value)
DEFINE_ATOMIC(atomicXor, old ^ value)
