/* Turns an op's formula into the tape of one item. */
#pragma once

#include "ops/core/tape.h"
#include "pipeline/job/job.h"

/* What a formula may read besides the item's values. */
typedef struct {
    const Op *op;
    const Scope *scope;
    Format format;        /* of the result */
    const Format *inputs; /* placed as a kernel finds them */
    Launch launch;
} FormulaSetting;

/* The tape lies in the scope's arena. NULL on an error. `warning` may be NULL. */
const Tape *formula_tape(const FormulaSetting *setting, const char **warning, Error *error);

typedef struct {
    int32_t x, y;
    ThreadPlace place;
    Color pixel;           /* of the direct input */
    const Surface *inputs; /* of which it reads the side ones */
} FormulaPixel;

/* Appends a line "NAME = VALUE" for each `let` name, as it is at the pixel's centre. */
bool formula_put_lets(const FormulaSetting *setting, const FormulaPixel *pixel, const char *indent,
                      Buffer *out, Error *error);
