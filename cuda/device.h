/* What the queues of one GPU share. */
#pragma once

#include "cuda/kernels.h"
#include "cuda/picture_store.h"
#include "pipeline/plan/backend.h"

#include <stdatomic.h>

typedef struct {
    Backend base;
    BackendOptions options;
    CrcTables *crc_tables;
    PictureStore pictures;
    cudaEvent_t origin; /* with origin_seconds, ties the GPU's clock to the trace's */
    double origin_seconds;
    atomic_int stream_count; /* made so far, which numbers the trace's tracks */
} CudaDevice;

/* `call` names what returned the status. */
bool cuda_check(cudaError_t status, const char *call, Error *error);
#define CUDA(function, ...) cuda_check(function(__VA_ARGS__), #function, error)

/* Fills in the rest from `options`. device_stop follows either way. */
bool device_start(CudaDevice *device, Error *error);
void device_stop(CudaDevice *device);
