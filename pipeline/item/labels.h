/* Labels: JSON from the same field values that the pixels come from. */
#pragma once

#include "pipeline/item/scene.h"

/* The matrix values and params as an object, sorted by name. */
void labels_put_params(Buffer *out, const Job *job, const Value *values);
/* One line. */
void labels_put_item(Buffer *out, const Job *job, const Sink *sink, const Value *values, const Scene *scene);
