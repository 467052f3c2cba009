/* The CPU's ways to run a task, each over part of it. */
#pragma once

#include "pipeline/plan/task.h"

/* Sets the rows to the task's base. */
void cpu_begin_rows(const Task *task, const Surface *target, Rows rows);
/* Fused layers. `target` stands in for the task's own, and holds the rows. These two return false when memory
 * runs out. */
bool cpu_paint_rows(const Task *task, const Surface *target, Rows rows);
bool cpu_filter_rows(const Task *task, Rows rows);
/* What one thread of a launch makes of a mark. */
void cpu_paint_pixel(const Mark *mark, const uint64_t *args, Pictures pictures, uint8_t *pixel, Layout layout,
                     int32_t x, int32_t y);
/* Emulates these blocks of a literal launch. */
void cpu_run_blocks(const Task *task, Box blocks);
