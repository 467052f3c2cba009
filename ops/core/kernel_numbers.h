/* What a mark calls its kernel: the place of an op in the registry, or the edge list that many ops share. */
#pragma once

enum {
#define OP(name, body) KERNEL_OF_##name,
#include "ops/registry.def"
#undef OP
    KERNEL_OF_edges,
};
