#include "cuda/device.h"

#include "cuda/cuda_backend.h"

#include <stdio.h>
#include <unistd.h>

const char *cuda_build_version(void) {
    return RENDER_CUDA_VERSION;
}

/* The second is the GPU of Windows' subsystem for Linux. */
bool cuda_may_have_device(void) {
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

bool cuda_check(cudaError_t status, const char *call, Error *error) {
    return status == cudaSuccess ||
           fail(error, status == cudaErrorMemoryAllocation ? ERROR_DEVICE_MEMORY : ERROR_DEVICE,
                "the GPU failed in %s: %s", call, cudaGetErrorString(status));
}

/* The oldest driver for Linux that runs programs of this runtime's major version. */
static int least_driver(void) {
    return CUDART_VERSION >= 13000 ? 580 : CUDART_VERSION >= 12000 ? 525 : 450;
}

/* Most reasons come down to versions, so both are given. */
static bool fail_as_unusable(Error *error) {
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    error_append(
        error, " (the driver is for CUDA %d.%d; this build has CUDA %d.%d, and needs driver %d or later)",
        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, least_driver());
    return false;
}

static _Atomic pid_t starting_process;

static bool count_devices(int *count, Error *error) {
    int driver_version = 0;
    bool forked = starting_process && starting_process != getpid();
    cudaError_t status = forked ? cudaErrorInitializationError : cudaGetDeviceCount(count);
    if (status == cudaSuccess) {
        starting_process = getpid();
        return true;
    }
    /* Another library may have started it, which shows only in the status. */
    if (status == cudaErrorInitializationError)
        return fail(
            error, ERROR_DEVICE,
            "CUDA cannot start%s this process was forked after its parent had started it; render on the CPU "
            "here, or start the process with spawn",
            forked ? ", since" : "; the usual cause is that");
    if (status == cudaErrorStubLibrary ||
        (status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver_version) == cudaSuccess &&
         !driver_version))
        return fail(error, ERROR_NO_DEVICE, "there is no usable GPU: no NVIDIA driver is installed");
    error_set(error, status == cudaErrorNoDevice ? ERROR_NO_DEVICE : ERROR_DEVICE, NOWHERE,
              "there is no usable GPU: %s", cudaGetErrorString(status));
    return status != cudaErrorNoDevice && fail_as_unusable(error);
}

bool cuda_find_device(int device, char *name, size_t room, Error *error) {
    int count = 0;
    if (!count_devices(&count, error))
        return false;
    if (device >= count)
        return fail(error, ERROR_NO_DEVICE, "there is no GPU %d; this machine has %d, counted from 0", device,
                    count);
    struct cudaDeviceProp properties;
    if (!CUDA(cudaGetDeviceProperties, &properties, device))
        return false;
    snprintf(name, room, "%s", properties.name);
    return true;
}

/* A GPU that another process has to itself fails at the first call, and one that we have no code for at the
 * first kernel. */
bool device_start(CudaDevice *device, Error *error) {
    size_t free_nbytes = 0;
    size_t total_nbytes = 0;
    if (!cuda_find_device(device->options.device, device->base.device_name, sizeof device->base.device_name,
                          error))
        return false;
    bool ok = CUDA(cudaSetDevice, device->options.device) &&
              CUDA(cudaMemGetInfo, &free_nbytes, &total_nbytes) &&
              CUDA(cudaMalloc, (void **)&device->crc_tables, sizeof(CrcTables)) &&
              CUDA(launch_crc_tables, device->crc_tables, NULL) && CUDA(cudaEventCreate, &device->origin) &&
              CUDA(cudaEventRecord, device->origin, NULL) && CUDA(cudaEventSynchronize, device->origin);
    device->origin_seconds = clock_seconds();
    device->base.spare_nbytes = free_nbytes / 2;
    if (!ok)
        error_prefix(error, "cannot use the %s: ", device->base.device_name);
    return ok || fail_as_unusable(error);
}

/* Every result has been waited for and checked by now, so a failure to release changes nothing. */
void device_stop(CudaDevice *device) {
    if (device->origin)
        (void)cudaEventDestroy(device->origin);
    if (device->crc_tables)
        (void)cudaFree(device->crc_tables);
}
