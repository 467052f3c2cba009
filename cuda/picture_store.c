#include "cuda/picture_store.h"

/* Bounds the table for a folder whose pictures are each used once. */
enum { MAX_KNOWN_PICTURES = 65536 };

typedef struct {
    uint64_t key;
    uint8_t *pixels;
    uint32_t first_item_plus_one;
} Known;

/* A failure only means that the picture goes with its batch, which reports any real fault of the GPU. */
static uint8_t *upload(PictureStore *store, int device, const Surface *picture) {
    void *pixels = NULL;
    size_t nbytes = surface_nbytes(picture);
    if (cudaSetDevice(device) == cudaSuccess &&
        (store->stream || cudaStreamCreateWithFlags(&store->stream, cudaStreamNonBlocking) == cudaSuccess) &&
        cudaMalloc(&pixels, nbytes) == cudaSuccess &&
        cudaMemcpyAsync(pixels, picture->pixels, nbytes, cudaMemcpyHostToDevice, store->stream) ==
            cudaSuccess &&
        cudaStreamSynchronize(store->stream) == cudaSuccess)
        return pixels;
    if (pixels)
        (void)cudaFree(pixels);
    return NULL;
}

uint8_t *picture_store_find(PictureStore *store, int device, size_t budget, const Surface *picture,
                            uint64_t key, uint32_t item) {
    pthread_mutex_lock(&store->lock);
    store->pictures.record_nbytes = sizeof(Known);
    bool has_room = store->nbytes + surface_nbytes(picture) <= budget;
    Known *known = has_room && BUFFER_COUNT(&store->pictures.records, Known) < MAX_KNOWN_PICTURES
                       ? key_table_put(&store->pictures, key)
                       : key_table_find(&store->pictures, key);
    if (known && !known->first_item_plus_one)
        known->first_item_plus_one = item + 1;
    if (known && !known->pixels && has_room && known->first_item_plus_one != item + 1) {
        known->pixels = upload(store, device, picture);
        store->nbytes += surface_nbytes(picture);
    }
    uint8_t *pixels = known ? known->pixels : NULL;
    pthread_mutex_unlock(&store->lock);
    return pixels;
}

void picture_store_free(PictureStore *store) {
    for (size_t i = 0; i < BUFFER_COUNT(&store->pictures.records, Known); i++)
        if (BUFFER_ITEMS(&store->pictures.records, Known)[i].pixels)
            (void)cudaFree(BUFFER_ITEMS(&store->pictures.records, Known)[i].pixels);
    if (store->stream)
        (void)cudaStreamDestroy(store->stream);
    key_table_free(&store->pictures);
}
