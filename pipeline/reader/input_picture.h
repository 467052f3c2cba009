/* Pictures from the job's input cache. */
#pragma once

#include "pipeline/reader/inputs.h"
#include "pipeline/surface/surface.h"

typedef struct {
    Surface surface;
    bool is_translucent; /* some pixel of the file is not solid */
} Picture;

/* With its alpha, if it has any. */
const Picture *input_picture(InputLog *log, const InputFile *file, Error *error);
/* Laid over `background`, which is in the picture's own sample units. */
const Picture *input_flat_picture(InputLog *log, const InputFile *file, Color background, Error *error);
