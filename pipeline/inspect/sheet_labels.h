/* Reads back the label files of a sheet's images, in any of the three forms. */
#pragma once

#include "pipeline/inspect/sheet_items.h"

/* Fills in each image's `objects`. A file that cannot be read is a warning. */
bool read_sheet_labels(const char *folder, const SinkList *sinks, const Buffer *gathered, Buffer *images,
                       const Reporter *reporter, Error *error);
