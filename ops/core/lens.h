/* A camera's distortion, as in OpenCV's model. Points here are in focal lengths from the centre. */
#pragma once

#include "ops/core/transform.h"

enum { LENS_MAX_STEPS = 24 };
/* The square of a miss at which a search ends. */
#define LENS_TOLERANCE 1e-20

typedef struct {
    Point focal, center;
    double k1, k2, k3, p1, p2;
    double fold; /* the square of the radius from which the image turns back on itself; nothing past it is
                    seen */
} Lens;

KERNEL_FN double squared_length(Point point) {
    return point.x * point.x + point.y * point.y;
}

KERNEL_FN Point lens_from_pixel(const Lens *lens, Point pixel) {
    Point point = {(pixel.x - lens->center.x) * (1 / lens->focal.x),
                   (pixel.y - lens->center.y) * (1 / lens->focal.y)};
    return point;
}

KERNEL_FN Point lens_to_pixel(const Lens *lens, Point point) {
    Point pixel = {point.x * lens->focal.x + lens->center.x, point.y * lens->focal.y + lens->center.y};
    return pixel;
}

KERNEL_FN double lens_gain(const Lens *lens, double square) {
    return 1 + square * (lens->k1 + square * (lens->k2 + square * lens->k3));
}

KERNEL_FN Point lens_distort(const Lens *lens, Point at) {
    double square = squared_length(at);
    double gain = lens_gain(lens, square);
    Point moved = {at.x * gain + 2 * lens->p1 * at.x * at.y + lens->p2 * (square + 2 * at.x * at.x),
                   at.y * gain + 2 * lens->p2 * at.x * at.y + lens->p1 * (square + 2 * at.y * at.y)};
    return moved;
}

/* The way back is Newton's method, from this guess. */
KERNEL_FN Point lens_first_guess(const Lens *lens, Point goal) {
    double room = 0.8 * lens->fold;
    double scale = room / MAX(squared_length(goal), room);
    Point guess = {goal.x * scale, goal.y * scale};
    return guess;
}

/* Improves the guess, or leaves it and returns true if it is good enough. */
KERNEL_FN bool lens_step(const Lens *lens, Point goal, Point *guess) {
    Point at = *guess;
    Point landed = lens_distort(lens, at);
    Point miss = {landed.x - goal.x, landed.y - goal.y};
    double square = squared_length(at);
    double gain = lens_gain(lens, square);
    double growth = 2 * lens->k1 + square * (4 * lens->k2 + square * (6 * lens->k3));
    double xx = gain + growth * at.x * at.x + 2 * lens->p1 * at.y + 6 * lens->p2 * at.x;
    double yy = gain + growth * at.y * at.y + 6 * lens->p1 * at.y + 2 * lens->p2 * at.x;
    double xy = growth * at.x * at.y + 2 * lens->p1 * at.x + 2 * lens->p2 * at.y;
    double scale = 1 / (xx * yy - xy * xy);
    bool found = squared_length(miss) < LENS_TOLERANCE;
    guess->x = found ? at.x : at.x - (yy * miss.x - xy * miss.y) * scale;
    guess->y = found ? at.y : at.y - (xx * miss.y - xy * miss.x) * scale;
    return found;
}

/* False where no point inside the fold lands on the goal. */
KERNEL_FN bool lens_undistort(const Lens *lens, Point goal, Point *point) {
    *point = lens_first_guess(lens, goal);
    for (int step = 0; step < LENS_MAX_STEPS; step++)
        if (lens_step(lens, goal, point))
            return squared_length(*point) < lens->fold;
    return false;
}
