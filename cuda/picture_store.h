/* Pictures that stay on the GPU, so that each crosses the bus once. */
#pragma once

#include "pipeline/base/key_table.h"
#include "pipeline/surface/surface.h"

#include <cuda_runtime_api.h>
#include <pthread.h>

/* A picture is kept once a second item asks for it, until the budget is used up. None is ever dropped, so no
 * batch can lose one; the others travel with their batches. Zeroed at first, but for the lock. */
typedef struct {
    pthread_mutex_t lock;
    KeyTable pictures;
    size_t nbytes;
    cudaStream_t stream;
} PictureStore;

/* The picture's pixels on the device, or NULL. */
uint8_t *picture_store_find(PictureStore *store, int device, size_t budget, const Surface *picture,
                            uint64_t key, uint32_t item);
void picture_store_free(PictureStore *store);
