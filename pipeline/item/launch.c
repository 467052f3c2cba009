#include "pipeline/item/launch.h"

Work mark_work(const Scene *scene, uint32_t mark, Format format) {
    const uint64_t *args = scene_args(scene) + scene_mark(scene, mark)->args;
    if (scene_mark(scene, mark)->flags & MARK_STEPWISE)
        return (Work){true, scene_note(scene, mark)->shape->spec->step_count(args), 1};
    return (Work){false, (uint64_t)format.width, (uint64_t)format.height};
}

Launch launch_fit(Launch launch, Work work) {
    if (launch.grid_x)
        return launch;
    uint64_t across = launch.block_x * (uint64_t)(work.stepwise ? launch.block_y : 1);
    launch.grid_x = (uint32_t)MAX((work.width + across - 1) / across, 1);
    launch.grid_y = (uint32_t)((work.height + launch.block_y - 1) / launch.block_y);
    return launch;
}

double launch_thread_count(Launch launch) {
    return (double)launch.block_x * launch.block_y * launch.grid_x * launch.grid_y;
}

double launch_busy_count(Launch launch, Work work) {
    if (work.stepwise)
        return MIN(launch_thread_count(launch), (double)work.width);
    return (double)MIN((uint64_t)launch.block_x * launch.grid_x, work.width) *
           (double)MIN((uint64_t)launch.block_y * launch.grid_y, work.height);
}

bool launch_check(const Op *op, Launch launch, bool partial, Work work, Error *error) {
    Position block_at = op->common[COMMON_BLOCK].at;
    Position grid_at = op->common[COMMON_GRID].at;
    if (launch.block_x * launch.block_y > MAX_BLOCK_THREADS)
        return fail_at(error, block_at, "a block of %u x %u has %u threads, and CUDA allows %d",
                       launch.block_x, launch.block_y, launch.block_x * launch.block_y, MAX_BLOCK_THREADS);
    Launch fitted = launch_fit(launch, work);
    if (fitted.grid_y > MAX_GRID_ROWS)
        return fail_at(error, launch.grid_x ? grid_at : block_at,
                       "the grid is %u blocks tall, and CUDA allows %d; make the block taller", fitted.grid_y,
                       MAX_GRID_ROWS);
    if (partial || launch_busy_count(fitted, work) == (double)(work.width * work.height))
        return true;
    Launch needed = launch_fit((Launch){launch.block_x, launch.block_y, 0, 0}, work);
    return fail_at(error, grid_at,
                   "a grid of [%u, %u] misses part of the %s; it needs grid: [%u, %u], or set partial: true",
                   launch.grid_x, launch.grid_y, work.stepwise ? "line" : "image", needed.grid_x,
                   needed.grid_y);
}
