/* A shape's field values, packed while its mark is made, and turned into JSON only at a sink. */
#pragma once

#include "pipeline/item/style.h"

/* A column of repetitions whose only differences are in these. */
typedef struct {
    FieldSeries fields[MAX_OP_FIELDS];
    const double *samples[3], *opacities; /* NULL where the style's hold for all */
    uint32_t first_repetition, count;
} ShapeRun;

void shape_record_add(Buffer *records, const Op *op, const FieldValue *fields, const Style *style,
                      bool antialias);
/* `fields` and `style` are the first repetition's. No field that varies may follow a list or a text. */
void shape_records_add_run(Buffer *records, const Op *op, const FieldValue *fields, const Style *style,
                           bool antialias, const ShapeRun *run);
/* Writes the entry of "shapes" for the record at `bytes`, and for some of the like ones that follow it before
 * `end`. Returns the size of them all. */
size_t shape_records_put_json(Buffer *out, const uint8_t *bytes, const uint8_t *end, Layout layout);
