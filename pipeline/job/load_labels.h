/* Reads what a job says of labels: `classes`, and the keys of a sink that ask for objects or a mask. */
#pragma once

#include "pipeline/job/loader.h"

void load_classes(Loader *loader, const YamlNode *root);
/* Follows the sink's path and fields, and settles its role. */
void load_label_form(Loader *loader, const YamlNode *map, Sink *sink);
/* For a sink of labels or a mask, whose input is an image. Its input may become a mask. */
void attach_labels(Loader *loader, Sink *sink, Position at);
void hash_classes(const Loader *loader, const Sink *sink, Hasher *hasher);
