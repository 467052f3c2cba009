/* The CPU's ways to run a task, each over part of it. */
#pragma once

#include "pipeline/plan/task.h"

/* Sets the rows to the task's base. */
void cpu_begin_rows(const Task *task, const Surface *target, Rows rows);
/* Fused layers. `target` stands in for the task's own, and holds the rows. */
void cpu_paint_rows(const Task *task, const Surface *target, Rows rows);
/* Paints the part of these marks that lies in `box`. */
void cpu_paint_marks(const Mark *marks, size_t count, const uint64_t *args, const Surface *target, Box box);
/* False when memory runs out. */
bool cpu_filter_rows(const Task *task, Rows rows);
/* What one thread of a launch makes of a mark. */
void cpu_paint_pixel(const Mark *mark, const uint64_t *args, uint8_t *pixel, Layout layout, int32_t x,
                     int32_t y);
/* Emulates these blocks of a literal launch. */
void cpu_run_blocks(const Task *task, Box blocks);
