#include "ops/core/registry.h"

#include "pipeline/base/text.h"

const OpSpec *const OP_SPECS[OP_KIND_COUNT] = {
#define OP(name, body) &name##_op,
#include "ops/registry.def"
#undef OP
};

OpKind op_kind_of(const OpSpec *spec) {
    int kind = 0;
    while (kind + 1 < OP_KIND_COUNT && OP_SPECS[kind] != spec)
        kind++;
    return (OpKind)kind;
}

/* What other tools call our ops. */
static const struct {
    const char *name, *ours;
} OTHER_NAMES[] = {
    {"circle", "ellipse"},     {"disc", "ellipse"},       {"disk", "ellipse"},
    {"oval", "ellipse"},       {"dot", "ellipse"},        {"ring", "ellipse"},
    {"rectangle", "rect"},     {"square", "rect"},        {"box", "rect"},
    {"triangle", "polygon"},   {"star", "polygon"},       {"arc", "path"},
    {"curve", "path"},         {"bezier", "path"},        {"polyline", "path"},
    {"gaussian", "blur"},      {"gaussian-blur", "blur"}, {"smooth", "blur"},
    {"scale", "resize"},       {"resample", "resize"},    {"crop", "warp"},
    {"rotate", "warp"},        {"flip", "warp"},          {"load", "image"},
    {"read", "image"},         {"file", "image"},         {"checkerboard", "checker"},
    {"chessboard", "checker"}, {"solid", "fill"},         {"background", "fill"},
    {"clear", "fill"},         {"label", "text"},         {"string", "text"},
    {"ramp", "gradient"},      {"kernel", "formula"},     {"shader", "formula"},
};

int op_kind_named(const char *name, Position at, Error *error) {
    const char *known[OP_KIND_COUNT + 1] = {0};
    size_t known_count = 0;
    for (int kind = 0; kind < OP_KIND_COUNT; kind++) {
        if (!OP_SPECS[kind]->help)
            continue;
        if (same_word(name, OP_SPECS[kind]->name))
            return kind;
        known[known_count++] = OP_SPECS[kind]->name;
    }
    error_set(error, ERROR_INPUT, at, "unknown op '%.80s'", name);
    for (size_t i = 0; i < COUNT_OF(OTHER_NAMES); i++)
        name = same_word(name, OTHER_NAMES[i].name) ? OTHER_NAMES[i].ours : name;
    suggest_from(name, known, error);
    return -1;
}
