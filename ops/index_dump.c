#include "ops/core/registry.h"

static const FieldSpec FIELDS[] = {{0}};

const OpSpec index_dump_op = {
    .name = "index-dump",
    .role = OP_PROBE,
    .help =
        "Has each thread of a launch record its block index, thread index and pixel. A sink picks the field.",
    .example = "{op: index-dump, size: [20, 12], launch: {block: [8, 4]}}",
    .fields = FIELDS,
    .shown_by = &dump_map_op,
};
