/* Lets clang-tidy read .cu files as plain C++, since its CUDA mode does not know current toolkits.
 * scripts/lint includes it first; declare here any further built-in that a kernel comes to use. */
#pragma once
#pragma clang system_header

#include <cuda_runtime.h>
#include <math.h>
#include <string.h>

/* Defined only now, so that the toolkit's headers take their host paths and ours take their device paths. */
#define __CUDACC__ 1
#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;

void __syncthreads();
int __syncthreads_or(int predicate);
int __syncthreads_and(int predicate);
int __syncthreads_count(int predicate);
void __syncwarp(unsigned mask = ~0U);
unsigned __ballot_sync(unsigned mask, int predicate);
int __any_sync(unsigned mask, int predicate);
int __all_sync(unsigned mask, int predicate);
template <class T> T __shfl_sync(unsigned mask, T value, int lane, int width = 32);
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32);
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32);
template <class T> T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32);

int __clz(int word);
int __ffs(int word);
int __ffsll(long long word);
int __popc(unsigned word);
unsigned __brev(unsigned word);
unsigned __byte_perm(unsigned low, unsigned high, unsigned selector);
unsigned __dp4a(unsigned left, unsigned right, unsigned sum);
unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift);
unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift);
template <class T> T __ldg(const T *address);

template <class T, class U> T atomicAdd(T *address, U value);
template <class T, class U> T atomicMax(T *address, U value);
template <class T, class U> T atomicMin(T *address, U value);
template <class T, class U> T atomicOr(T *address, U value);
template <class T, class U> T atomicXor(T *address, U value);
