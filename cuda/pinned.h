/* Host memory that the GPU copies to and from by itself. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PINNED_UNIT_NBYTES ((size_t)2 << 20)

/* `nbytes` is a multiple of the unit. NULL if there is no room. */
uint8_t *pinned_allocate(size_t nbytes);
/* No copy may be under way. */
void pinned_free(uint8_t *bytes, size_t nbytes);
