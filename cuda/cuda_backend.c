#include "cuda/cuda_backend.h"

#include "cuda/chunk_layout.h"
#include "cuda/device.h"
#include "cuda/queue.h"

#include <stdlib.h>

static void close_backend(Backend *backend) {
    picture_store_free(&((CudaDevice *)backend)->pictures);
    device_stop((CudaDevice *)backend);
    free(backend);
}

static size_t chunk_nbytes(const Raster *raster, int32_t row_count) {
    return chunk_layout(raster, row_count).nbytes;
}

static uint8_t *find_picture(Backend *backend, const Surface *picture, uint64_t key, uint32_t item) {
    CudaDevice *device = (CudaDevice *)backend;
    return picture_store_find(&device->pictures, device->options.device, backend->picture_nbytes, picture,
                              key, item);
}

Backend *cuda_backend_open(const BackendOptions *options, Error *error) {
    CudaDevice *device = calloc(1, sizeof *device);
    if (!device) {
        error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    device->options = *options;
    pthread_mutex_init(&device->pictures.lock, NULL);
    device->base = (Backend){.name = "cuda",
                             .gathers_pieces = true,
                             .chunk_nbytes = chunk_nbytes,
                             .find_picture = find_picture,
                             .close = close_backend};
    install_queue_functions(&device->base);
    if (device_start(device, error))
        return &device->base;
    close_backend(&device->base);
    return NULL;
}
