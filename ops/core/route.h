/* The ways from the pixels of a finished mask back to those of an image upstream, as plain data.
 *
 * A step is a filter that moves pixels. So shapes that are drawn, warped and then resized have one route, of
 * the steps resize and warp. There is more than one route only where a blend joins two copies that were moved
 * differently. In memory, a RouteList is followed by its Routes, each by its RouteSteps, and each of those by
 * its kernel's arguments. */
#pragma once

#include "ops/core/mark.h"

enum { MAX_ROUTES = 16 };

typedef struct {
    uint32_t count;
    uint32_t keeps_axes; /* on every route a column stays a column, and a row a row */
} RouteList;

typedef struct {
    uint32_t step_count;
    uint32_t word_count; /* with its steps */
} Route;

typedef struct {
    uint32_t kernel;
    uint32_t word_count; /* with its arguments */
} RouteStep;

KERNEL_FN const Route *first_route(const RouteList *list) {
    return (const Route *)(const void *)(list + 1);
}

KERNEL_FN const Route *next_route(const Route *route) {
    return route + route->word_count;
}
