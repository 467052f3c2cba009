/* What the two forms of the pen share. */
#pragma once

#include "ops/core/scan.h"
#include "pipeline/base/isa.h"

/* Columns count from the left of the part being painted. */
typedef struct {
    _Alignas(64) uint8_t bytes[64];    /* the pixel, over and over */
    _Alignas(64) uint16_t samples[32]; /* likewise */
    Brush brush;                       /* at the current row, with `left` 0 */
    int32_t whole_nbytes;              /* of `bytes`, in whole pixels */
    int32_t plain_end;                 /* 16 bytes from any column left of this can be blended plainly */
    bool is_plain;                     /* opaque, in 8 bits and without alpha */
} Pen;

/* Where each of a row's 32 lines crosses a side of a shape, in 1/256 pixel from the left side of column 0. */
typedef const int32_t *Side;

/* The sides that meet some pixels. A pixel's coverage is `base`, plus how much of it lies right of the
 * crossings that enter the shape, less how much lies right of those that leave it. */
typedef struct {
    const Side *entering, *leaving;
    int32_t entering_count, leaving_count;
    int32_t base;
} Sides;
