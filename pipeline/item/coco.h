/* An item's part of a COCO file. */
#pragma once

#include "pipeline/item/regions.h"

/* A line for its image, and one for each annotation. */
void coco_put_item(Buffer *out, const Item *item, uint32_t sink, const Regions *regions);
