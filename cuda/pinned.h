/* Host memory that the GPU copies to and from by itself. */
#pragma once

#include "pipeline/base/error.h"
#include "pipeline/base/portable.h"

/* On the host or the GPU. Zeroed at first. No copy may be under way when it grows or is freed. */
typedef struct {
    uint8_t *bytes;
    size_t capacity;
} Memory;

/* If it has to grow, it loses its content and takes some room to spare. */
bool pinned_grow(Memory *memory, size_t nbytes, size_t spare_nbytes, Error *error);
void pinned_free(Memory *memory);
