/* What every CUDA program pays: a context. With an argument, it is held for that many milliseconds. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    cudaError_t status = cudaFree(NULL);
    if (status != cudaSuccess) {
        fprintf(stderr, "empty-cuda: %s\n", cudaGetErrorString(status));
        return 1;
    }
    if (argc > 1)
        usleep((useconds_t)strtoul(argv[1], NULL, 10) * 1000);
    return 0;
}
