#include "tests/emulator/allocations.h"

#include "pipeline/base/portable.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 256, LARGEST_PAGE = 65536 };

typedef struct Allocation {
    struct Allocation *next;
    MemoryKind kind;
    uint8_t *pages, *bytes;
    size_t pages_nbytes, nbytes;
} Allocation;

static Allocation *allocations;
static size_t used_nbytes;

void *allocate(size_t nbytes) {
    if (nbytes > DEVICE_NBYTES - used_nbytes)
        return NULL;
    size_t pages_nbytes = round_up(nbytes + 1, LARGEST_PAGE);
    Allocation *made = malloc(sizeof *made);
    uint8_t *pages = mmap(NULL, pages_nbytes + LARGEST_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!made || pages == MAP_FAILED || mprotect(pages, pages_nbytes, PROT_READ | PROT_WRITE)) {
        free(made);
        return NULL;
    }
    *made = (Allocation){allocations,  ON_DEVICE, pages, pages + pages_nbytes - round_up(nbytes, ALIGNMENT),
                         pages_nbytes, nbytes};
    allocations = made;
    memset(made->bytes, 0xa5, MIN(nbytes, MIB(1))); /* CUDA does not clear memory */
    used_nbytes += nbytes;
    mprotect(pages, pages_nbytes, PROT_NONE);
    return made->bytes;
}

bool pin(void *bytes, size_t nbytes) {
    Allocation *made = malloc(sizeof *made);
    if (made) {
        *made = (Allocation){allocations, PINNED, .bytes = bytes, .nbytes = nbytes};
        allocations = made;
    }
    return made != NULL;
}

bool release(MemoryKind kind, void *bytes) {
    Allocation **link = &allocations;
    while (*link && ((*link)->bytes != bytes || (*link)->kind != kind))
        link = &(*link)->next;
    Allocation *found = *link;
    if (!found)
        return false;
    *link = found->next;
    if (kind == ON_DEVICE) {
        used_nbytes -= found->nbytes;
        munmap(found->pages, found->pages_nbytes + LARGEST_PAGE);
    }
    free(found);
    return true;
}

MemoryKind memory_kind(const void *bytes, size_t nbytes) {
    for (const Allocation *each = allocations; each; each = each->next) {
        size_t offset = (uintptr_t)bytes - (uintptr_t)each->bytes;
        if (offset <= each->nbytes)
            return nbytes <= each->nbytes - offset ? each->kind : OVERRUN;
    }
    return PAGEABLE;
}

size_t device_nbytes_used(void) {
    return used_nbytes;
}

void expose_device_memory(bool exposed) {
    for (const Allocation *each = allocations; each; each = each->next)
        if (each->kind == ON_DEVICE)
            mprotect(each->pages, each->pages_nbytes, exposed ? PROT_READ | PROT_WRITE : PROT_NONE);
}
