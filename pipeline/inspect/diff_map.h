/* A PNG that shows where two images differ, made a row at a time. */
#pragma once

#include "pipeline/codec/container.h"

/* Zeroed at first; may be started again and again. */
typedef struct {
    Buffer png;
    Container container;
    Buffer row;
    Pool *pool;
} DiffMap;

bool diff_map_start(DiffMap *map, int32_t width, int32_t height, Error *error);
/* `look` is the first image's, and `gap` the largest difference of a sample, both up to `maxval`. */
void diff_map_put(DiffMap *map, Color look, int32_t gap, int32_t tolerance, int32_t maxval);
bool diff_map_end_row(DiffMap *map, Error *error);
bool diff_map_finish(DiffMap *map, Error *error);
void diff_map_free(DiffMap *map);
