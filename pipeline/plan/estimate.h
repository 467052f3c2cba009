/* What an item will cost, judged from its scene. The figures only steer choices; they never change a byte. */
#pragma once

#include "pipeline/item/item.h"

typedef struct {
    double file_count, file_nbytes;
    double loose_nbytes;   /* the part of that in images with a file of their own */
    double cpu_seconds;    /* on one core, of drawing and encoding */
    double layout_seconds; /* the part of that which stays on the host when a GPU renders */
    double cpu_nbytes, gpu_nbytes;
    double table_nbytes;
    double input_nbytes;    /* the part of that which is decoded files, and which a GPU keeps */
    double tapeable_nbytes; /* the part that mark tapes can take over */
    double taped_nbytes;    /* and what it then comes to on the back end */
    double frame_nbytes;    /* that a thread holds while it writes frames of video, whatever the bands */
    bool has_launch, uses_zlib, may_search;
} ItemCost;

ItemCost estimate_item(const Item *item);
/* Of a sink's frame of video, or 0 for any other file. */
double sink_frame_nbytes(const Item *item, uint32_t sink);
/* Whether that much work repays starting CUDA. */
bool worth_a_gpu(const ItemCost *cost, double item_count, int thread_count);

/* With the first allocations and the exit, which come on top of creating the context. */
#define CUDA_START_SECONDS 0.5
#define OBJECT_LABEL_NBYTES 128.0
