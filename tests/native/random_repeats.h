/* Seeded ops that repeat a shape often enough for a mark tape. */
#pragma once

#include "tests/native/support.h"

/* Into the current folder. */
void write_repeat_pictures(void);
/* The job's head, which has the params that they read and an op that starts the image. */
void put_repeat_canvas(Buffer *job, Random *random);
/* An entry of `ops`. Unless it is `sound`, some repetition may well fail. */
void put_random_repeat(Buffer *job, Random *random, bool sound);
