/* Device and pinned memory. An allocation on the device ends at a page that faults, and faults throughout
 * unless the device is at work, so host code that reads through a device pointer crashes as on a real one.
 * The caller holds the device's lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { PAGEABLE, PINNED, ON_DEVICE, OVERRUN } MemoryKind;

#define DEVICE_NBYTES ((size_t)2 << 30)

/* NULL when there is no room. */
void *allocate(size_t nbytes);
bool pin(void *bytes, size_t nbytes);
/* False if it is no allocation of that kind. */
bool release(MemoryKind kind, void *bytes);
MemoryKind memory_kind(const void *bytes, size_t nbytes);
size_t device_nbytes_used(void);
void expose_device_memory(bool exposed);
