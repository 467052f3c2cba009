/* Says before a run starts if it cannot keep within its memory. */
#pragma once

#include "pipeline/item/selection.h"
#include "pipeline/renderer/renderer.h"

/* It tries some items from the first to the last. One with a fault is left for the run to report. */
void warn_of_memory_need(const RendererSetup *setup, const Selection *selection);
