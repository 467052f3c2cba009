/* The hidden ops that make a mask. They mirror those of its image that draw shapes or move pixels.
 * `upstream` is the image's list_upstream. These return NO_OP or NULL after reporting. */
#pragma once

#include "pipeline/job/loader.h"

uint32_t add_instance_mask(Loader *loader, OpList upstream);
/* The sinks of one image share this where they can. Labels count the objects as a mask is painted, so one
 * that `is_counted` takes no op of another image's mask. */
const Mask *find_object_mask(Loader *loader, OpList upstream, bool is_counted);
uint32_t add_renumbering(Loader *loader, const Mask *mask, Renumbering renumbers);
