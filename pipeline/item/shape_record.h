/* A shape's field values, packed while its mark is made, and turned into JSON only at a sink. */
#pragma once

#include "pipeline/item/style.h"

void shape_record_add(Buffer *records, const Op *op, const FieldValue *fields, const Style *style,
                      bool antialias);
/* Writes one entry of "shapes", and returns the record's size. */
size_t shape_record_put_json(Buffer *out, const uint8_t *bytes, Layout layout);
