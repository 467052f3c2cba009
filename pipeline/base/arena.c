#include "pipeline/base/arena.h"

#include <stdlib.h>
#include <string.h>

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t used, capacity;
    uint8_t bytes[];
} ArenaBlock;

void *arena_alloc(Arena *arena, size_t nbytes) {
    if (nbytes > PTRDIFF_MAX)
        return NULL;
    nbytes = round_up(nbytes, 8);
    ArenaBlock *block = arena->newest;
    if (!block || block->capacity - block->used < nbytes) {
        size_t capacity = MAX(nbytes, block ? MIN(block->capacity * 2, MIB(16)) : 2048);
        block = malloc(sizeof *block + capacity);
        if (!block)
            return NULL;
        *block = (ArenaBlock){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
    }
    void *start = block->bytes + block->used;
    block->used += nbytes;
    return memset(start, 0, nbytes);
}

void *arena_copy(Arena *arena, const void *bytes, size_t nbytes) {
    void *copy = arena_alloc(arena, nbytes);
    return copy && nbytes ? memcpy(copy, bytes, nbytes) : copy;
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, length + 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

void arena_reset(Arena *arena) {
    if (!arena->newest)
        return;
    Arena older = {arena->newest->older};
    arena_free(&older);
    arena->newest->older = NULL;
    arena->newest->used = 0;
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
