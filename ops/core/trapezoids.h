/* Runs of rows in which no edge of a list starts, ends or crosses another. There the shape is a few
 * trapezoids. */
#pragma once

#include "ops/core/edges.h"

enum { MAX_TRAPEZOIDS = 8 };

/* They share no pixel. Each has a short edge of winding 1 on its left, and one of -1 on its right. */
typedef struct {
    Rows rows;
    int32_t count;
    Edge sides[MAX_TRAPEZOIDS][2];
} Trapezoids;

/* The first such run in `rows` that is worth having; if there is none, an empty one at their bottom. */
void trapezoids_find(const EdgeList *list, Rows rows, Trapezoids *found);
