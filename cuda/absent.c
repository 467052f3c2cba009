/* Stands in for the CUDA back end in a build without nvcc. */
#include "cuda/cuda_backend.h"

bool cuda_find_device(int device, char *name, size_t room, Error *error) {
    (void)device;
    memset(name, 0, room);
    return fail(error, ERROR_NO_DEVICE, "this render was built without CUDA; install nvcc and build again");
}

Backend *cuda_backend_open(const BackendOptions *options, Error *error) {
    char name[1];
    cuda_find_device(options->device, name, sizeof name, error);
    return NULL;
}

const char *cuda_build_version(void) {
    return NULL;
}

bool cuda_may_have_device(void) {
    return false;
}
