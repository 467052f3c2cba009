/* What labels need of an object mask: its runs (codec/mask_runs.h) and each object's count (plan/tally.h). */
#include "cuda/block.cuh"
#include "cuda/kernels.h"
#include "pipeline/codec/mask_runs.h"
#include "pipeline/plan/tally.h"

enum {
    RUNS_WARPS = 16,
    LANE_PIXELS = 8,
    SPAN_PIXELS = WARP * LANE_PIXELS,
    STENCIL_WIDTH = 64,
    STENCIL_PITCH = STENCIL_WIDTH + 2, /* an odd count of words, so that the rows start in different banks */
};

/* One lane's row of a tile: the pixels that it shows by one route, with -1 for none. */
typedef struct {
    int32_t x[WARP], y[WARP];
    Box box; /* round the whole warp's */
} Sources;

RARE_KERNEL_FN void find_sources(const Route *route, Box tile, Sources *sources) {
    Box box = EMPTY_BOX;
    for (int32_t i = 0; i < WARP; i++) {
        int32_t x = tile.left + i;
        int32_t y = tile.top + (int32_t)threadIdx.x;
        bool shows = box_has_pixel(tile, x, y) && follow_route(route, &x, &y);
        sources->x[i] = shows ? x : -1;
        sources->y[i] = shows ? y : -1;
        if (shows)
            box_add_pixel(&box, x, y);
    }
    for (int reach = 1; reach < WARP; reach *= 2) {
        Box other = {__shfl_xor_sync(~0U, box.left, reach), __shfl_xor_sync(~0U, box.top, reach),
                     __shfl_xor_sync(~0U, box.right, reach), __shfl_xor_sync(~0U, box.bottom, reach)};
        box = box_union(box, other);
    }
    sources->box = box;
}

KERNEL_FN bool has_pixel(const Task *task, const Mark *mark, uint32_t coverage, int32_t x, int32_t y) {
    if (!coverage || !(mark->flags & MARK_PICTURE))
        return mark->opacity && 2 * coverage >= WHOLE_COVERAGE;
    const PicturePaint *paint = mark_picture_paint(mark, task->args);
    const Surface picture = *paint_picture(paint, task_pictures(task));
    const Layout cut_out = layout_make(IMAGE_RGB, 255, true);
    Layout layout = picture.format.layout;
    if (same_layout(layout, cut_out))
        return counts_in_mask(mark, picture_color(paint, &picture, cut_out, x, y), cut_out, coverage);
    return counts_in_mask(mark, picture_color(paint, &picture, layout, x, y), layout, coverage);
}

/* Each lane paints a row of the mark's coverage, and then reads its own pixels from any of them. */
KERNEL_FN uint32_t cover(const Task *task, const Mark *mark, const Sources *sources, uint16_t *stencil) {
    Mark plain = coverage_mark(mark);
    Box all = box_overlap(mark->bounds, sources->box);
    uint16_t *own_row = stencil + (size_t)threadIdx.x * STENCIL_PITCH;
    uint32_t bits = 0;
    for (int32_t top = all.top; top < all.bottom; top += WARP) {
        for (int32_t left = all.left; left < all.right; left += STENCIL_WIDTH) {
            Box box = {left, top, MIN(left + STENCIL_WIDTH, all.right), MIN(top + WARP, all.bottom)};
            Box row = {left, top + (int32_t)threadIdx.x, box.right, top + (int32_t)threadIdx.x + 1};
            for (int32_t x = left; x < box.right; x++)
                own_row[x - left] = 0;
            Brush brush = brush_start(&plain, (uint8_t *)own_row, layout_make(IMAGE_GRAY, MAX_MAXVAL, false),
                                      0, row, row);
            if (row.top < box.bottom)
                paint_shape_row(plain.kernel, task->args + plain.args, &brush);
            __syncwarp();
#pragma unroll 1
            for (int32_t i = 0; i < WARP; i++) {
                int32_t x = sources->x[i];
                int32_t y = sources->y[i];
                if (box_has_pixel(box, x, y) &&
                    has_pixel(task, mark, stencil[(y - top) * STENCIL_PITCH + x - left], x, y))
                    bits |= 1U << i;
            }
            __syncwarp();
        }
    }
    return bits;
}

KERNEL_FN void add_count(const ObjectTally *tally, uint32_t object, uint32_t bits) {
    uint32_t count = (uint32_t)__popc(bits);
    for (int reach = 1; reach < WARP; reach *= 2)
        count += __shfl_xor_sync(~0U, count, reach);
    if (count && !threadIdx.x)
        atomicAdd((unsigned long long *)&tally->counts[object - 1], (unsigned long long)count);
}

/* A block is one warp, and owns a tile of 32 x 32 pixels of the finished mask. */
__global__ void __launch_bounds__(WARP) tally_kernel(const Task *tasks) {
    __shared__ __align__(16) uint16_t stencil[WARP * STENCIL_PITCH];
    const Task *task = &tasks[blockIdx.y];
    const ObjectTally *tally = task->tally;
    if (!tally || !tally->mark_count || !task->begins)
        return;
    uint32_t across = (uint32_t)(tally->box.right + WARP - 1) / WARP;
    if (blockIdx.x / across * (int64_t)WARP >= tally->box.bottom - tally->box.top)
        return;
    Box tile = {(int32_t)(blockIdx.x % across) * WARP, tally->box.top + (int32_t)(blockIdx.x / across) * WARP,
                0, 0};
    tile.right = MIN(tile.left + WARP, tally->box.right);
    tile.bottom = MIN(tile.top + WARP, tally->box.bottom);
    uint32_t route_count = tally->routes->count;
    Sources sources;
    Box near = EMPTY_BOX;
    const Route *route = first_route(tally->routes);
    for (uint32_t i = 0; i < route_count; i++, route = next_route(route)) {
        find_sources(route, tile, &sources);
        near = box_union(near, sources.box);
    }
    uint32_t object = 0;
    uint32_t bits = 0;
    for (uint32_t first = 0; first < tally->mark_count; first += WARP) {
        uint32_t own = first + threadIdx.x;
        uint32_t hits = __ballot_sync(~0U, own < tally->mark_count && is_counted_in(&task->marks[own], near));
        for (; hits; hits &= hits - 1) {
            const Mark *mark = &task->marks[first + lowest_bit(hits)];
            if (mark->color[0] != object) {
                add_count(tally, object, bits);
                bits = 0;
                object = mark->color[0];
            }
            route = first_route(tally->routes);
            for (uint32_t i = 0; i < route_count; i++, route = next_route(route)) {
                if (route_count > 1)
                    find_sources(route, tile, &sources);
                bits |= cover(task, mark, &sources, stencil);
            }
        }
    }
    add_count(tally, object, bits);
}

/* Bit i: whether a run starts at `left` + i. */
KERNEL_FN uint32_t run_starts_from(const uint16_t *row, uint32_t left, uint32_t width) {
    if (left >= width)
        return 0;
    uint32_t starts = left % RUN_SEGMENT == 0;
    uint32_t before = row[MAX(left, 1U) - 1];
    UNROLL
    for (uint32_t i = 0; i < LANE_PIXELS; i++) {
        uint32_t sample = row[MIN(left + i, width - 1)];
        starts |= (uint32_t)(sample != before) << i;
        before = sample;
    }
    return starts;
}

/* A warp goes through its share of a chunk's spans. Returns how many runs start there, and writes them if it
 * has a place for them. */
KERNEL_FN uint32_t find_runs(const ChunkTask *chunk, MaskRun *runs) {
    const Surface source = chunk->source;
    uint32_t width = (uint32_t)source.format.width;
    uint32_t across = (width - 1) / SPAN_PIXELS + 1;
    uint32_t total = across * (uint32_t)(chunk->rows.bottom - chunk->rows.top);
    uint32_t share = (total - 1) / RUNS_WARPS + 1;
    uint32_t end = MIN((threadIdx.x / WARP + 1) * share, total);
    uint32_t count = 0;
    for (uint32_t span = threadIdx.x / WARP * share; span < end; span++) {
        const uint16_t *row =
            (const uint16_t *)surface_row(&source, chunk->rows.top + (int32_t)(span / across));
        uint32_t left = span % across * SPAN_PIXELS + threadIdx.x % WARP * LANE_PIXELS;
        uint32_t starts = run_starts_from(row, left, width);
        if (!__any_sync(~0U, starts != 0))
            continue;
        uint32_t through = warp_running_sum((uint32_t)__popc(starts));
        for (uint32_t place = count + through - (uint32_t)__popc(starts); runs && starts;
             starts &= starts - 1) {
            uint32_t x = left + lowest_bit(starts);
            runs[place++] = {(uint16_t)x, row[x]};
        }
        count += __shfl_sync(~0U, through, WARP - 1);
    }
    return count;
}

__global__ void __launch_bounds__(RUNS_WARPS *WARP)
    runs_kernel(const ChunkTask *chunks, const Task *tasks, Piece *pieces) {
    __shared__ uint32_t run_counts[RUNS_WARPS];
    const ChunkTask *chunk = &chunks[blockIdx.x];
    const ObjectTally *tally = tasks[chunk->painter].tally;
    uint32_t count_count = chunk->rows.top == tally->box.top ? tally->object_count : 0;
    RunsHeader *header = (RunsHeader *)chunk->scratch;
    for (uint32_t i = threadIdx.x; i < count_count; i += RUNS_WARPS * WARP)
        ((uint64_t *)(header + 1))[i] = tally->counts[i];
    uint32_t own_count = find_runs(chunk, NULL);
    if (threadIdx.x % WARP == 0)
        run_counts[threadIdx.x / WARP] = own_count;
    __syncthreads();
    uint32_t before = 0;
    for (uint32_t warp = 0; warp < threadIdx.x / WARP; warp++)
        before += run_counts[warp];
    if (own_count)
        find_runs(chunk, (MaskRun *)(chunk->scratch + runs_offset(count_count)) + before);
    if (threadIdx.x == RUNS_WARPS * WARP - 1) {
        header->count_count = count_count;
        uint32_t nbytes = (uint32_t)(runs_offset(count_count) + (before + own_count) * sizeof(MaskRun));
        Piece piece = {nbytes, nbytes, 0};
        pieces[blockIdx.x] = piece;
    }
}

cudaError_t launch_tally(const Task *tasks, uint32_t count, Extent extent, cudaStream_t stream) {
    uint32_t tile_count =
        (uint32_t)((extent.width + WARP - 1) / WARP) * (uint32_t)((extent.rows + WARP - 1) / WARP);
    void *arguments[] = {&tasks};
    return cudaLaunchKernel((const void *)tally_kernel, dim3(tile_count, count), dim3(WARP), arguments, 0,
                            stream);
}

cudaError_t launch_runs(const ChunkTask *chunks, uint32_t count, const Task *tasks, Piece *pieces,
                        cudaStream_t stream) {
    void *arguments[] = {&chunks, &tasks, &pieces};
    return cudaLaunchKernel((const void *)runs_kernel, dim3(count), dim3(RUNS_WARPS * WARP), arguments, 0,
                            stream);
}
