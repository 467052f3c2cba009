#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/surface/surface.h"

/* Lists by band the edges of the EdgeList that ends `args`, if it has enough for that to pay. False when
 * memory runs out. */
bool edge_bands_add(Buffer *args, size_t list_offset, Box bounds);
