/* cudaMallocHost clears and pins small pages under one lock, so a run's threads would queue for a tenth of a
 * second. Here each clears its own huge pages first. */
#include "cuda/pinned.h"

#include <cuda_runtime_api.h>
#include <string.h>
#include <sys/mman.h>

/* A huge page must lie on a multiple of its size. */
static uint8_t *map_aligned(size_t nbytes) {
    uint8_t *mapped =
        mmap(NULL, nbytes + PINNED_UNIT_NBYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = (0 - (uintptr_t)mapped) % PINNED_UNIT_NBYTES;
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + nbytes, PINNED_UNIT_NBYTES - before);
    return mapped + before;
}

uint8_t *pinned_allocate(size_t nbytes) {
    uint8_t *bytes = map_aligned(nbytes);
    if (!bytes)
        return NULL;
    madvise(bytes, nbytes, MADV_HUGEPAGE);
    madvise(bytes, nbytes, MADV_DONTFORK); /* or a write after a fork could move a page from under the GPU */
    memset(bytes, 0, nbytes);
    (void)cudaHostRegister(bytes, nbytes, cudaHostRegisterDefault); /* without it, copies are only slower */
    return bytes;
}

void pinned_free(uint8_t *bytes, size_t nbytes) {
    if (!bytes)
        return;
    (void)cudaHostUnregister(bytes);
    munmap(bytes, nbytes);
}
