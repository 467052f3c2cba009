/* Gradient noise after Perlin, as docs/formulas.md defines it. */
#pragma once

#include "pipeline/base/arithmetic.h"

/* A whole number modulo 2^32: adding 1.5 * 2^52 leaves it in the low bits. */
KERNEL_FN uint32_t lattice_number(double whole) {
    return (uint32_t)bits_of_double(whole + 0x1.8p52);
}

/* The corner's gradient times (dx, dy). The eight gradients lie 22.5 degrees off the axes and have the length
 * sqrt 2, which makes the noise reach from -1 to 1. */
KERNEL_FN double lattice_slope(uint32_t seed, uint32_t column, uint32_t row, double dx, double dy) {
    uint32_t hash = (seed ^ row) * 0x9e3779b1U;
    hash = ((hash ^ hash >> 15) + column) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    hash = (hash ^ hash >> 16) * 0x9e3779b1U;
    uint64_t bits = (uint64_t)hash << 32;
    const uint64_t sign = UINT64_C(1) << 63;
    bool is_steep = bits & sign >> 2;
    double across = double_of_bits(bits_of_double(dx) ^ (bits & sign));
    double down = double_of_bits(bits_of_double(dy) ^ (bits << 1 & sign));
    return (is_steep ? down : across) * 1.3065629648763766 + (is_steep ? across : down) * 0.541196100146197;
}

KERNEL_FN double smoother_step(double t) {
    return t * t * t * (t * (t * 6 - 15) + 10);
}

KERNEL_FN double perlin_noise(uint32_t seed, double x, double y) {
    uint32_t column = lattice_number(floor(x));
    uint32_t row = lattice_number(floor(y));
    double dx = x - floor(x);
    double dy = y - floor(y);
    double top = lattice_slope(seed, column, row, dx, dy);
    double bottom = lattice_slope(seed, column, row + 1, dx, dy - 1);
    top += (lattice_slope(seed, column + 1, row, dx - 1, dy) - top) * smoother_step(dx);
    bottom += (lattice_slope(seed, column + 1, row + 1, dx - 1, dy - 1) - bottom) * smoother_step(dx);
    return top + (bottom - top) * smoother_step(dy);
}
