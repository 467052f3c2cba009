/* Finds out what a sheet's images are, and which other files of their items describe them. */
#pragma once

#include "pipeline/inspect/sheet_sample.h"

/* With `for_labels`, a mask gives way to the image that it belongs to.
 * `gathered` gets a GatheredLabels for each file that holds the objects of many items. */
bool identify_images(const char *folder, bool for_labels, Arena *arena, Buffer *images, SinkList *sinks,
                     Buffer *gathered, Error *error);

typedef struct {
    const char *file;
    const ListedSink *sink;
} GatheredLabels;
