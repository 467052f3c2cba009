/* Seeded ops that repeat a shape often enough for a mark tape. */
#pragma once

#include "tests/native/support.h"

/* Into the current folder. */
void write_repeat_pictures(void);
/* A job of a canvas and that many such ops. Unless it is `sound`, some repetition may well fail. */
Buffer random_repeats_job(uint64_t seed, int op_count, bool sound);
