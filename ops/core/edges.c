#include "ops/core/edges.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

CPU_PAINTER(edges)

MarkPainter *const EDGES_PAINTER = edges_paint;
