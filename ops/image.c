#include "ops/core/registry.h"

/* An OP_SOURCE has no kernel: the pipeline loads the file that its first field names. */
static const FieldSpec FIELDS[] = {
    {"path", FIELD_TEMPLATE, "Relative to the job file; a template, as in sinks.", .required = true},
    {0},
};

const OpSpec image_op = {
    .name = "image",
    .role = OP_SOURCE,
    .help = "Reads P1 to P7, gzipped or not, or PNG. Alpha is laid over black.",
    .example = "{op: image, path: photo.png}\n{op: text, text: copy, at: [4, 4]}",
    .fields = FIELDS,
};
