/* The hidden ops that make a mask. They mirror those of its image that draw shapes or move pixels.
 * `upstream` is the image's list_upstream. These return NO_OP or NULL after reporting. */
#pragma once

#include "pipeline/job/loader.h"

uint32_t add_instance_mask(Loader *loader, OpList upstream);
/* All sinks of one image share this. */
const Mask *find_object_mask(Loader *loader, OpList upstream);
uint32_t add_renumbering(Loader *loader, const Mask *mask, Renumbering renumbers);
