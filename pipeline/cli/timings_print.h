#pragma once

#include "pipeline/plan/timings.h"

void timings_put_table(const Timings *timings, Buffer *text);
/* A list of objects. */
void timings_put_json(const Timings *timings, Buffer *text);
