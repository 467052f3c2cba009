/* Reads SVG path data, as "M0 0 h10 a5 5 0 0 1 0 10 z". */
#pragma once

#include "ops/core/curves.h"

/* Appends PathSteps to `steps`, and to `nodes`, unless it is NULL, the Point where each command ends.
 * An error says where in the text the fault is, and has no position. */
bool path_data_parse(const char *text, Buffer *steps, Buffer *nodes, Error *error);
