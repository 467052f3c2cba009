/* The CPU's way to count objects; see plan/tally.h. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/plan/task.h"

enum { TALLY_ROWS = 64 };

/* Adds the counts for up to TALLY_ROWS rows of the finished mask. False when memory runs out. */
bool cpu_tally_rows(const Task *task, Rows rows, Buffer *scratch);
