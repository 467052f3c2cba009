/* The unit of work that --trace shows and --timings adds up. */
#pragma once

#include "pipeline/plan/backend.h"

/* A node's tasks, or chunks, in a batch. A literal node has a span for each item, as their launches differ.
 */
typedef struct {
    uint32_t place;
    uint32_t first, count;
} Span;

/* Its count is 0 if the node has nothing to do, as is that of the span after the last. */
Span first_span(const Batch *batch, uint32_t place);
Span next_span(const Batch *batch, Span span);

/* All zeros unless the node is literal. The grid is zeros if it differs between the span's marks. */
Launch span_launch(const Batch *batch, Span span);
double span_pixel_count(const Batch *batch, Span span);
/* The items and the launch, for the trace. */
TraceNote span_note(const Batch *batch, Span span);
TraceNote batch_note(const Batch *batch);
