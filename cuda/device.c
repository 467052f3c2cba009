#include "cuda/device.h"

#include "cuda/chunk_layout.h"

#include <stdio.h>
#include <stdlib.h>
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

bool cuda_find_device(int device, char *name, size_t room, Error *error) {
    int count = 0; /* without a driver the call leaves it unwritten */
    int driver_version = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver_version) == cudaSuccess &&
        !driver_version)
        return fail(error, ERROR_DEVICE, "there is no usable GPU: no NVIDIA driver is installed");
    if (status != cudaSuccess)
        return fail(error, ERROR_DEVICE, "there is no usable GPU: %s", cudaGetErrorString(status));
    if (device >= count)
        return fail(error, ERROR_DEVICE, "there is no GPU %d; this machine has %d, counted from 0", device,
                    count);
    struct cudaDeviceProp properties;
    if (!CUDA(cudaGetDeviceProperties, &properties, device))
        return false;
    snprintf(name, room, "%s", properties.name);
    return true;
}

int device_take_stream(CudaDevice *device, Error *error) {
    uint32_t limit =
        device->options.max_streams ? MIN(device->options.max_streams, MAX_CUDA_STREAMS) : MAX_CUDA_STREAMS;
    pthread_mutex_lock(&device->lock);
    uint32_t number = device->streams_given++ % limit;
    bool ok = device->streams[number] ||
              CUDA(cudaStreamCreateWithFlags, &device->streams[number], cudaStreamNonBlocking);
    pthread_mutex_unlock(&device->lock);
    return ok ? (int)number : -1;
}

/* Every result has been waited for and checked by now, so a failure to release changes nothing. */
static void close_device(Backend *backend) {
    CudaDevice *device = (CudaDevice *)backend;
    for (int i = 0; i < MAX_CUDA_STREAMS; i++)
        if (device->streams[i])
            (void)cudaStreamDestroy(device->streams[i]);
    if (device->origin)
        (void)cudaEventDestroy(device->origin);
    if (device->crc_tables)
        (void)cudaFree(device->crc_tables);
    free(device);
}

static size_t chunk_nbytes(const Raster *raster, int32_t row_count) {
    return chunk_layout(raster, row_count).nbytes;
}

/* The first kernel also shows whether this GPU can run our code at all. */
static bool start_device(CudaDevice *device, Error *error) {
    size_t free_nbytes = 0;
    size_t total_nbytes = 0;
    bool ok = cuda_find_device(device->options.device, device->base.device_name,
                               sizeof device->base.device_name, error) &&
              CUDA(cudaSetDevice, device->options.device) &&
              CUDA(cudaMemGetInfo, &free_nbytes, &total_nbytes) &&
              CUDA(cudaMalloc, (void **)&device->crc_tables, sizeof(CrcTables)) &&
              CUDA(launch_crc_tables, device->crc_tables, NULL) && CUDA(cudaEventCreate, &device->origin) &&
              CUDA(cudaEventRecord, device->origin, NULL) && CUDA(cudaEventSynchronize, device->origin);
    device->origin_seconds = clock_seconds();
    device->base.spare_nbytes = free_nbytes / 2;
    return ok;
}

Backend *cuda_backend_open(const BackendOptions *options, Error *error) {
    CudaDevice *device = calloc(1, sizeof *device);
    if (!device) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    device->options = *options;
    device->base = (Backend){
        .name = "cuda", .gathers_pieces = true, .chunk_nbytes = chunk_nbytes, .close = close_device};
    install_lane_functions(&device->base);
    pthread_mutex_init(&device->lock, NULL);
    if (start_device(device, error))
        return &device->base;
    close_device(&device->base);
    return NULL;
}
