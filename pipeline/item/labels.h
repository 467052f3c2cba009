/* Labels: JSON from the same field values that the pixels come from. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/item/item.h"

/* The matrix values and params as an object, sorted by name. */
void labels_put_params(Buffer *out, const Job *job, const Value *values);
/* One line. */
void labels_put_item(Buffer *out, const Job *job, const Sink *sink, const Value *values, const Scene *scene);
/* The same line a part at a time, so that it is never whole in memory. `room` starts and ends empty. */
bool labels_write_item(Writer out, Buffer *room, const Item *item, const Sink *sink, Error *error);
