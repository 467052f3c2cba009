#include "pipeline/cpu/tally_rows.h"

#include "ops/core/registry.h"
#include "pipeline/cpu/picture_marks.h"
#include "pipeline/plan/tally.h"

/* A tile has 8 x 8 cells of 8 x 8 pixels, so that a word holds a bit for each cell, or for each of its
 * pixels.
 */
enum { SIDE = 8, AREA = SIDE * SIDE, STENCIL_NBYTES = 64 * 1024 };

typedef struct {
    int32_t x[AREA], y[AREA]; /* -1 for a pixel that shows none */
    Box box;                  /* round them */
    uint64_t shown;           /* a bit for each that shows one */
} Cell;

/* The pixels that a tile shows by one route. */
typedef struct {
    Cell cells[AREA];
    Box box;
} Sources;

typedef struct {
    const Task *task;
    uint8_t *stencil;
    Sources *sources;       /* by route */
    uint64_t covered[AREA]; /* by cell: the current object's pixels */
    PictureScratch pictures;
} Counter;

static void add_count(const ObjectTally *tally, const Mark *mark, uint64_t count) {
    if (count)
        __atomic_fetch_add(&tally->counts[mark->color[0] - 1], count, __ATOMIC_RELAXED);
}

/* Paints into a stencil that holds just the box. */
static bool paint_stencil(Counter *counter, const Mark *mark, Box box) {
    Mark plain = *mark;
    mark_set_color(&plain, color_gray(1));
    Surface stencil = {counter->stencil - box.left,
                       {box.top, box.bottom},
                       format_make(box.right, box.bottom, IMAGE_GRAY, 255),
                       box.right - box.left};
    if (plain.flags & MARK_PICTURE) {
        Task alone = *counter->task;
        alone.marks = &plain;
        alone.mark_count = 1;
        return cpu_paint_pictures(&alone, &plain, &stencil, box, &counter->pictures) != 0;
    }
    kernel_painter(plain.kernel)(&plain, 1, counter->task->args, &stencil, box);
    return true;
}

static size_t box_area(Box box) {
    return (size_t)(box.right - box.left) * (size_t)(box.bottom - box.top);
}

/* Without a route the stencil's pixels are the mask's own. `marks` are one object's. */
static bool count_in_place(Counter *counter, const Mark *marks, const Mark *end, Box strip) {
    Box all = EMPTY_BOX;
    for (const Mark *mark = marks; mark < end; mark++)
        if (is_counted_in(mark, strip))
            all = box_union(all, box_overlap(mark->bounds, strip));
    uint64_t count = 0;
    for (Box box = all; box.left < all.right; box.left = box.right) {
        box.right = MIN(box.left + STENCIL_NBYTES / TALLY_ROWS, all.right);
        size_t area = box_area(box);
        memset(counter->stencil, 0, area);
        for (const Mark *mark = marks; mark < end; mark++)
            if (is_counted_in(mark, box) && !paint_stencil(counter, mark, box))
                return false;
        uint32_t sum = 0;
        for (size_t i = 0; i < area; i++)
            sum += counter->stencil[i];
        count += sum;
    }
    add_count(counter->task->tally, marks, count);
    return true;
}

static void find_sources(const Route *route, bool keeps_axes, Box tile, Sources *sources) {
    int32_t columns[AREA];
    int32_t rows[AREA];
    for (int32_t i = 0; keeps_axes && i < AREA; i++) {
        columns[i] = MIN(tile.left + i, tile.right - 1);
        rows[i] = MIN(tile.top + i, tile.bottom - 1);
        follow_route(route, &columns[i], &rows[i]);
    }
    sources->box = (Box)EMPTY_BOX;
    for (int32_t place = 0; place < AREA; place++) {
        Cell *cell = &sources->cells[place];
        Box box = EMPTY_BOX;
        cell->shown = 0;
        for (int32_t i = 0; i < AREA; i++) {
            int32_t across = place % SIDE * SIDE + i % SIDE;
            int32_t down = place / SIDE * SIDE + i / SIDE;
            int32_t x = keeps_axes ? columns[across] : tile.left + across;
            int32_t y = keeps_axes ? rows[down] : tile.top + down;
            bool shows = box_has_pixel(tile, tile.left + across, tile.top + down) &&
                         (keeps_axes || follow_route(route, &x, &y));
            cell->x[i] = shows ? x : -1;
            cell->y[i] = shows ? y : -1;
            cell->shown |= shows ? UINT64_C(1) << i : 0;
            if (shows)
                box_add_pixel(&box, x, y);
        }
        cell->box = box;
        sources->box = box_union(sources->box, box);
    }
}

static uint64_t read_stencil(const uint8_t *stencil, Box box, const Cell *cell) {
    ptrdiff_t pitch = box.right - box.left;
    uint64_t bits = 0;
    for (int32_t i = 0; i < AREA; i++)
        if (box_has_pixel(box, cell->x[i], cell->y[i]))
            bits |= (uint64_t)stencil[(cell->y[i] - box.top) * pitch + (cell->x[i] - box.left)] << i;
    return bits;
}

/* Most tiles of a large object are all inside it, or all outside. */
static bool cover_through(Counter *counter, const Mark *mark, const Sources *sources, Box box) {
    bool is_painted = false;
    bool is_full = false;
    for (int32_t place = 0; place < AREA; place++) {
        const Cell *cell = &sources->cells[place];
        Box part = box_overlap(cell->box, box);
        if (box_is_empty(part))
            continue;
        if (!is_painted) {
            memset(counter->stencil, 0, box_area(box));
            if (!paint_stencil(counter, mark, box))
                return false;
            if (!memchr(counter->stencil, 1, box_area(box)))
                return true;
            is_full = !memchr(counter->stencil, 0, box_area(box));
        }
        is_painted = true;
        counter->covered[place] |= is_full && box_area(part) == box_area(cell->box)
                                       ? cell->shown
                                       : read_stencil(counter->stencil, box, cell);
    }
    return true;
}

static bool cover(Counter *counter, const Mark *mark, const Sources *sources) {
    enum { STENCIL_SIDE = 256 };
    Box all = box_overlap(mark->bounds, sources->box);
    for (int32_t top = all.top; top < all.bottom; top += STENCIL_SIDE)
        for (int32_t left = all.left; left < all.right; left += STENCIL_SIDE)
            if (!cover_through(counter, mark, sources,
                               (Box){left, top, MIN(left + STENCIL_SIDE, all.right),
                                     MIN(top + STENCIL_SIDE, all.bottom)}))
                return false;
    return true;
}

static void flush(Counter *counter, const Mark *object) {
    uint64_t count = 0;
    for (int32_t place = 0; place < AREA; place++)
        if (counter->covered[place])
            count += (uint64_t)__builtin_popcountll(counter->covered[place]);
    memset(counter->covered, 0, sizeof counter->covered);
    add_count(counter->task->tally, object, count);
}

static bool count_tile(Counter *counter, Box tile) {
    const ObjectTally *tally = counter->task->tally;
    const Route *route = first_route(tally->routes);
    for (uint32_t i = 0; i < tally->routes->count; i++, route = next_route(route))
        find_sources(route, tally->routes->keeps_axes, tile, &counter->sources[i]);
    const Mark *object = NULL;
    for (const Mark *mark = counter->task->marks; mark < counter->task->marks + tally->mark_count; mark++) {
        for (uint32_t i = 0; i < tally->routes->count; i++) {
            if (!is_counted_in(mark, counter->sources[i].box))
                continue;
            if (object && object->color[0] != mark->color[0])
                flush(counter, object);
            object = mark;
            if (!cover(counter, mark, &counter->sources[i]))
                return false;
        }
    }
    if (object)
        flush(counter, object);
    return true;
}

bool cpu_tally_rows(const Task *task, Rows rows, Buffer *scratch) {
    const ObjectTally *tally = task->tally;
    size_t sources_nbytes = tally->routes->count * sizeof(Sources);
    buffer_clear(scratch);
    /* The stencil is addressed from column 0, which stays inside the block this way. */
    size_t margin = round_up((size_t)task->target.format.width, 64);
    uint8_t *memory = buffer_extend(scratch, sources_nbytes + margin + STENCIL_NBYTES + 64);
    if (!memory)
        return false;
    Counter counter = {task, memory + sources_nbytes + margin, (Sources *)(void *)memory};
    Box strip = {0, rows.top, tally->box.right, rows.bottom};
    bool ok = true;
    if (tally->routes->count > 1 || first_route(tally->routes)->step_count) {
        for (int32_t left = 0; ok && left < strip.right; left += AREA)
            ok = count_tile(&counter, (Box){left, strip.top, MIN(left + AREA, strip.right), strip.bottom});
    } else {
        const Mark *last = task->marks + tally->mark_count;
        for (const Mark *first = task->marks, *end = first; ok && first < last; first = end) {
            while (end < last && end->color[0] == first->color[0])
                end++;
            ok = count_in_place(&counter, first, end, strip);
        }
    }
    picture_scratch_free(&counter.pictures);
    return ok;
}
