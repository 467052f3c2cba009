/* CUDA's runtime calls: each checks its arguments as CUDA would, or more strictly, under the device's lock.
 */
#include "tests/emulator/allocations.h"
#include "tests/emulator/grid.h"
#include "tests/emulator/streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct CUevent_st {
    StreamPoint point;
    bool timed;
    double milliseconds;
};

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    pthread_mutex_lock(&device_lock);
}

static cudaError_t unlock(cudaError_t status) {
    pthread_mutex_unlock(&device_lock);
    return status;
}

/* EMULATED_GPU_ERROR holds the status of a GPU that is there but does not work, or is not there. */
static cudaError_t staged_error(cudaError_t status) {
    const char *staged = getenv("EMULATED_GPU_ERROR");
    return staged && strtol(staged, NULL, 10) == status ? status : cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t status) {
    switch (status) {
    case cudaErrorInsufficientDriver:
        return "the driver is too old";
    case cudaErrorDevicesUnavailable:
        return "the device is busy";
    case cudaErrorNoKernelImageForDevice:
        return "no kernel image";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorInvalidDevice:
        return "invalid device ordinal";
    default:
        return "invalid argument";
    }
}

cudaError_t cudaGetLastError(void) {
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = staged_error(cudaErrorInsufficientDriver) ? 12040 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return staged_error(cudaErrorNoDevice) ? cudaErrorNoDevice : staged_error(cudaErrorInsufficientDriver);
}

enum { MULTIPROCESSOR_THREADS = 1024, MULTIPROCESSOR_BLOCKS = 16 };

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    *value = MULTIPROCESSOR_THREADS;
    return device || attribute != cudaDevAttrMaxThreadsPerMultiProcessor ? cudaErrorInvalidValue
                                                                         : cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *count, const void *kernel, int block_threads,
                                                          size_t shared_nbytes) {
    if (!kernel || block_threads < 1 || shared_nbytes)
        return cudaErrorInvalidValue;
    int fit = MULTIPROCESSOR_THREADS / ((block_threads + 31) / 32 * 32);
    *count = fit < MULTIPROCESSOR_BLOCKS ? fit : MULTIPROCESSOR_BLOCKS;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    *properties = (struct cudaDeviceProp){"emulated GPU", 7, 5, 1, MULTIPROCESSOR_THREADS};
    return device ? cudaErrorInvalidDevice : cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return device ? cudaErrorInvalidDevice : staged_error(cudaErrorDevicesUnavailable);
}

cudaError_t cudaDeviceSynchronize(void) {
    lock();
    run_all_streams();
    return unlock(cudaSuccess);
}

cudaError_t cudaMemGetInfo(size_t *free_nbytes, size_t *total_nbytes) {
    lock();
    *total_nbytes = DEVICE_NBYTES;
    *free_nbytes = DEVICE_NBYTES - device_nbytes_used();
    return unlock(cudaSuccess);
}

cudaError_t cudaMalloc(void **bytes, size_t nbytes) {
    lock();
    *bytes = allocate(nbytes);
    return unlock(*bytes ? cudaSuccess : cudaErrorMemoryAllocation);
}

static cudaError_t release_kind(MemoryKind kind, void *bytes) {
    lock();
    run_all_streams();
    return unlock(!bytes || release(kind, bytes) ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaHostRegister(void *bytes, size_t nbytes, unsigned flags) {
    lock();
    return unlock(flags == cudaHostRegisterDefault && pin(bytes, nbytes) ? cudaSuccess
                                                                         : cudaErrorInvalidValue);
}

cudaError_t cudaFree(void *bytes) {
    return release_kind(ON_DEVICE, bytes);
}

cudaError_t cudaHostUnregister(void *bytes) {
    return release_kind(PINNED, bytes);
}

typedef struct {
    char *to;
    const char *from; /* NULL to fill with `byte` */
    size_t to_pitch, from_pitch, nbytes, rows;
    int byte;
    char staged[];
} Copy;

static void run_copy(void *payload) {
    const Copy *copy = payload;
    for (size_t row = 0; row < copy->rows; row++) {
        if (copy->from)
            memcpy(copy->to + row * copy->to_pitch, copy->from + row * copy->from_pitch, copy->nbytes);
        else
            memset(copy->to + row * copy->to_pitch, copy->byte, copy->nbytes);
    }
}

/* Pageable memory is read at once, and waited for when written. */
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t nbytes,
                              size_t rows, enum cudaMemcpyKind kind, cudaStream_t stream) {
    if (!nbytes || !rows)
        return cudaSuccess;
    lock();
    size_t from_nbytes = (rows - 1) * from_pitch + nbytes;
    MemoryKind source = memory_kind(from, from_nbytes);
    MemoryKind target = memory_kind(to, (rows - 1) * to_pitch + nbytes);
    if (source == OVERRUN || target == OVERRUN || nbytes > to_pitch || nbytes > from_pitch ||
        (source == ON_DEVICE) != (kind != cudaMemcpyHostToDevice) ||
        (target == ON_DEVICE) != (kind != cudaMemcpyDeviceToHost))
        return unlock(cudaErrorInvalidValue);
    Copy *copy = stream_add(stream, run_copy, sizeof *copy + (source == PAGEABLE ? from_nbytes : 0));
    *copy = (Copy){to, from, to_pitch, from_pitch, nbytes, rows, 0};
    if (source == PAGEABLE)
        copy->from = memcpy(copy->staged, from, from_nbytes);
    if (target == PAGEABLE)
        run_up_to(stream_end(stream));
    return unlock(cudaSuccess);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t nbytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, nbytes, from, nbytes, nbytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t nbytes, enum cudaMemcpyKind kind) {
    cudaError_t status = cudaMemcpyAsync(to, from, nbytes, kind, NULL);
    return status == cudaSuccess ? cudaStreamSynchronize(NULL) : status;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t nbytes, cudaStream_t stream) {
    lock();
    if (nbytes && memory_kind(to, nbytes) != ON_DEVICE)
        return unlock(cudaErrorInvalidValue);
    *(Copy *)stream_add(stream, run_copy, sizeof(Copy)) =
        (Copy){.to = to, .nbytes = nbytes, .rows = nbytes > 0, .byte = byte};
    return unlock(cudaSuccess);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    lock();
    *stream = stream_create();
    return unlock(flags == cudaStreamNonBlocking ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    lock();
    run_up_to(stream_end(stream));
    return unlock(cudaSuccess);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    if (!event || flags)
        return cudaErrorInvalidValue;
    lock();
    stream_add_wait(stream, event->point);
    return unlock(cudaSuccess);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    *event = calloc(1, sizeof **event);
    if (!*event)
        return cudaErrorMemoryAllocation;
    (*event)->timed = !(flags & cudaEventDisableTiming);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, 0);
}

/* The stream may still have to note a timed event's time. */
cudaError_t cudaEventDestroy(cudaEvent_t event) {
    cudaError_t status = event->timed ? cudaEventSynchronize(event) : cudaSuccess;
    free(event);
    return status;
}

static void note_time(void *payload) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    (*(cudaEvent_t *)payload)->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    lock();
    if (event->timed)
        *(cudaEvent_t *)stream_add(stream, note_time, sizeof(cudaEvent_t)) = event;
    event->point = stream_end(stream);
    return unlock(cudaSuccess);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    lock();
    run_up_to(event->point);
    return unlock(cudaSuccess);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    lock();
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return unlock(start->milliseconds > 0 && end->milliseconds > 0 ? cudaSuccess : cudaErrorNotReady);
}

typedef struct {
    Kernel kernel;
    max_align_t arguments[];
} Launch;

static void run_launch(void *payload) {
    const Launch *launch = payload;
    run_grid(&launch->kernel, launch->arguments);
}

cudaError_t enqueue_kernel(Kernel kernel, const void *arguments, size_t nbytes, cudaStream_t stream) {
    uint3 grid = kernel.grid;
    uint64_t thread_count = (uint64_t)kernel.block.x * kernel.block.y * kernel.block.z;
    if (!thread_count || thread_count > 1024 || kernel.block.z > 64 || !grid.x || !grid.y || !grid.z ||
        grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535)
        return cudaErrorInvalidConfiguration;
    if (staged_error(cudaErrorNoKernelImageForDevice))
        return cudaErrorNoKernelImageForDevice;
    lock();
    Launch *launch = stream_add(stream, run_launch, sizeof *launch + nbytes);
    launch->kernel = kernel;
    memcpy(launch->arguments, arguments, nbytes);
    return unlock(cudaSuccess);
}

bool device_can_reach(const void *address) {
    lock();
    bool reaches = !address || memory_kind(address, 0) != PAGEABLE;
    unlock(cudaSuccess);
    return reaches;
}
