#include "ops/core/registry.h"

static const FieldSpec FIELDS[] = {
    [SOURCE_PATH] = {"path", FIELD_TEMPLATE, "Relative to the job file; a template, as in sinks.",
                     .required = true},
    [SOURCE_BACKGROUND] =
        {"background", FIELD_COLOR,
         "Lays the image over this colour. Without it, version 2 keeps the alpha, and version 1 "
         "takes black."},
    {0},
};

const OpSpec image_op = {
    .name = "image",
    .role = OP_SOURCE,
    .help = "Reads P1 to P7, PNG or JPEG, gzipped or not. A JPEG is turned as its EXIF data says.",
    .example = "{op: image, path: photo.png}\n{op: text, text: copy, at: [4, 4]}",
    .fields = FIELDS,
};
