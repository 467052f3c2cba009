/* cudaMallocHost clears and pins small pages under one lock, so a run's threads would queue for a tenth of a
 * second. Here each clears its own huge pages first. */
#include "cuda/pinned.h"

#include <cuda_runtime_api.h>
#include <string.h>
#include <sys/mman.h>

/* A huge page must lie on a multiple of its size. */
static uint8_t *map_aligned(size_t nbytes) {
    uint8_t *mapped =
        mmap(NULL, nbytes + HUGE_PAGE_NBYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = (0 - (uintptr_t)mapped) % HUGE_PAGE_NBYTES;
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + nbytes, HUGE_PAGE_NBYTES - before);
    return mapped + before;
}

static uint8_t *allocate(size_t nbytes) {
    uint8_t *bytes = map_aligned(nbytes);
    if (!bytes)
        return NULL;
    madvise(bytes, nbytes, MADV_HUGEPAGE);
    madvise(bytes, nbytes, MADV_DONTFORK); /* or a write after a fork could move a page from under the GPU */
    memset(bytes, 0, nbytes);
    (void)cudaHostRegister(bytes, nbytes, cudaHostRegisterDefault); /* without it, copies are only slower */
    return bytes;
}

bool pinned_grow(Memory *memory, size_t nbytes, size_t spare_nbytes, Error *error) {
    if (nbytes <= memory->capacity)
        return true;
    pinned_free(memory);
    nbytes = round_up(nbytes + spare_nbytes, HUGE_PAGE_NBYTES);
    memory->bytes = allocate(nbytes);
    memory->capacity = memory->bytes ? nbytes : 0;
    return memory->bytes || fail(error, ERROR_DEVICE_MEMORY, "out of memory for copies to and from the GPU");
}

void pinned_free(Memory *memory) {
    if (!memory->bytes)
        return;
    (void)cudaHostUnregister(memory->bytes);
    munmap(memory->bytes, memory->capacity);
    *memory = (Memory){0};
}
