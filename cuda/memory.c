#include "cuda/cuda_backend.h"
#include "cuda/device.h"

void *cuda_allocate(int device, size_t nbytes, Error *error) {
    void *data = NULL;
    return CUDA(cudaSetDevice, device) && CUDA(cudaMalloc, &data, nbytes) ? data : NULL;
}

bool cuda_wait_for_all(int device, Error *error) {
    return CUDA(cudaSetDevice, device) && cuda_check(cudaDeviceSynchronize(), "cudaDeviceSynchronize", error);
}

void cuda_free(int device, void *data) {
    Error ignored;
    if (cuda_wait_for_all(device, &ignored))
        (void)cudaFree(data);
}
