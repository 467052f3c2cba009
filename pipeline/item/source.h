/* An OP_SOURCE in an item. Its file is opened for the recipe, and decoded only if the item is rendered. */
#pragma once

#include "pipeline/job/job.h"

typedef struct {
    const InputFile *file; /* NULL in any other op */
    bool flattens;
    Color background;
} SourceFile;

/* `format` gets that of the op's image. */
bool source_open(SourceFile *source, InputLog *log, const Job *job, const Op *op, const Scope *scope,
                 Format *format, Error *error);
/* Stands for the pixels. */
uint64_t source_key(const SourceFile *source);
/* The pixels last until the log is released. */
bool source_decode(const SourceFile *source, InputLog *log, const Op *op, Surface *pixels, Error *error);
