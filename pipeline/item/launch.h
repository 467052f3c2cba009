/* CUDA's rules for a launch, which hold on both back ends. */
#pragma once

#include "pipeline/item/scene.h"

/* What the threads of a launch are for: the pixels of an image, or the steps of a line. */
typedef struct {
    bool stepwise;
    uint64_t width, height; /* steps x 1 if stepwise */
} Work;

Work mark_work(const Scene *scene, uint32_t mark, Format format);
/* Gives a launch without a grid the smallest that covers the work. */
Launch launch_fit(Launch launch, Work work);
bool launch_check(const Op *op, Launch launch, bool partial, Work work, Error *error);

double launch_thread_count(Launch launch);
/* The threads that have something to do. */
double launch_busy_count(Launch launch, Work work);
