#pragma once

#include "ops/core/op.h"

typedef enum {
#define OP(name, body) OP_KIND_##name,
#include "ops/registry.def"
#undef OP
    OP_KIND_COUNT
} OpKind;

#define OP(name, body) extern const OpSpec name##_op;
#include "ops/registry.def"
#undef OP

extern const OpSpec *const OP_SPECS[OP_KIND_COUNT];

extern MarkPainter *const EDGES_PAINTER;

static inline MarkPainter *kernel_painter(int kernel) {
    return kernel < OP_KIND_COUNT ? OP_SPECS[kernel]->paint : EDGES_PAINTER;
}

OpKind op_kind_of(const OpSpec *spec);
/* Among the ops that jobs can name. Returns -1 and an error with a hint if there is none. */
int op_kind_named(const char *name, Position at, Error *error);
