/* Stands in for the CUDA back end in a build without nvcc. */
#include "cuda/cuda_backend.h"

static bool fail_as_absent(Error *error) {
    return fail(error, ERROR_NO_DEVICE, "this render was built without CUDA; install nvcc and build again");
}

bool cuda_find_device(int device, char *name, size_t room, Error *error) {
    (void)device;
    memset(name, 0, room);
    return fail_as_absent(error);
}

Backend *cuda_backend_open(const BackendOptions *options, Error *error) {
    (void)options;
    fail_as_absent(error);
    return NULL;
}

const char *cuda_build_version(void) {
    return NULL;
}

bool cuda_may_have_device(void) {
    return false;
}

void *cuda_allocate(int device, size_t nbytes, Error *error) {
    (void)device;
    (void)nbytes;
    fail_as_absent(error);
    return NULL;
}

bool cuda_wait_for_all(int device, Error *error) {
    (void)device;
    return fail_as_absent(error);
}

void cuda_free(int device, void *data) {
    (void)device;
    (void)data;
}
