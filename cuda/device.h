/* What the lanes of one GPU share. */
#pragma once

#include "cuda/cuda_backend.h"
#include "cuda/kernels.h"

enum { MAX_CUDA_STREAMS = 256 };

typedef struct {
    Backend base;
    BackendOptions options;
    CrcTables *crc_tables;
    cudaEvent_t origin; /* with origin_seconds, ties the GPU's clock to the trace's */
    double origin_seconds;
    pthread_mutex_t lock;
    cudaStream_t streams[MAX_CUDA_STREAMS];
    uint32_t streams_given;
} CudaDevice;

/* `call` names what returned the status. */
bool cuda_check(cudaError_t status, const char *call, Error *error);
#define CUDA(function, ...) cuda_check(function(__VA_ARGS__), #function, error)

/* The next stream's number; they come round again under --streams. -1 on an error. */
int device_take_stream(CudaDevice *device, Error *error);
/* lane.c: fills in the functions that work on lanes. */
void install_lane_functions(Backend *backend);
