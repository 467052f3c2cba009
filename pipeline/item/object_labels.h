/* An item's objects in the forms that label files hold. */
#pragma once

#include "pipeline/item/regions.h"

/* Finishes the regions, and writes them in the sink's form. */
bool objects_put(Buffer *out, const Item *item, uint32_t sink, Regions *regions, Error *error);
/* The line of `labels: objects`, whatever the sink's form, from finished regions. */
void objects_put_json(Buffer *out, const Item *item, uint32_t sink, const Regions *regions);
