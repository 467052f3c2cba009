/* The CPU's ways to run a task, each over part of it. */
#pragma once

#include "pipeline/plan/task.h"

/* Sets the rows to the task's base. */
void cpu_begin_rows(const Task *task, const Window *target, Rows rows);
/* Fused layers. `target` stands in for the task's own, and holds the rows. */
void cpu_paint_rows(const Task *task, const Window *target, Rows rows);
void cpu_filter_rows(const Task *task, Rows rows);
/* Emulates these blocks of a literal launch. */
void cpu_run_blocks(const Task *task, Box blocks);
