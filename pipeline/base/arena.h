/* Many allocations that end together. A zeroed Arena is empty. */
#pragma once

#include "pipeline/base/portable.h"

typedef struct {
    struct ArenaBlock *newest;
} Arena;

/* Zeroed and 8-byte aligned. These return NULL when memory runs out. */
void *arena_alloc(Arena *arena, size_t nbytes);
void *arena_copy(Arena *arena, const void *bytes, size_t nbytes);
char *arena_text(Arena *arena, const char *text, size_t length);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (size_t)(count)))

/* Ends every allocation but keeps the largest block for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
