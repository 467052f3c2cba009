#pragma once

#include "ops/core/mark.h"

/* A uint16_t follows for each number from 0 to `last`. Those above it become 0. */
typedef struct {
    uint64_t last;
} RenumberArgs;

KERNEL_FN uint16_t renumbered(const RenumberArgs *renumber, uint32_t number) {
    return ((const uint16_t *)(const void *)(renumber + 1))[number <= renumber->last ? number : 0];
}

KERNEL_FN Color renumber_pixel(const void *args, const Surface *inputs, int32_t x, int32_t y) {
    return color_gray(renumbered((const RenumberArgs *)args, (uint32_t)surface_load(inputs, x, y).r));
}
