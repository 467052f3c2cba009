#include "pipeline/item/placement.h"

#include "pipeline/surface/surface.h"

#include <math.h>

/* A box over more cells than this goes in one list that every test reads, after those of the cells. */
enum { MOST_CELLS_OF_A_BOX = 64, BOXES_PER_CELL = 2, UNBINNED_BOXES = 16 };

typedef struct {
    uint32_t box, list, next; /* lists hold 1 + a link's place, and end with 0 */
} Link;

void placement_start(Placement *placement, Format image) {
    placement->image = image;
    placement->next_binning = UNBINNED_BOXES;
}

static int32_t cell_at(const Placement *placement, double coordinate, int32_t cell_count) {
    return (int32_t)CLAMP(coordinate * placement->cells_per_pixel, 0.0, cell_count - 1.0);
}

static Box cells_under(const Placement *placement, Extents box, double margin) {
    Point origin = placement->origin;
    return (Box){cell_at(placement, box.low.x - margin - origin.x, placement->across),
                 cell_at(placement, box.low.y - margin - origin.y, placement->down),
                 cell_at(placement, box.high.x + margin - origin.x, placement->across) + 1,
                 cell_at(placement, box.high.y + margin - origin.y, placement->down) + 1};
}

static uint32_t *list_of(const Placement *placement, int32_t x, int32_t y) {
    return BUFFER_ITEMS(&placement->lists, uint32_t) + (ptrdiff_t)y * placement->across + x;
}

static void bin_box(Placement *placement, uint32_t number) {
    Box cells = cells_under(placement, BUFFER_ITEMS(&placement->boxes, Extents)[number], 0);
    if ((int64_t)(cells.right - cells.left) * (cells.bottom - cells.top) > MOST_CELLS_OF_A_BOX)
        cells = (Box){0, placement->down, 1, placement->down + 1};
    for (int32_t y = cells.top; y < cells.bottom; y++) {
        for (int32_t x = cells.left; x < cells.right; x++) {
            buffer_append(&placement->links,
                          &(Link){number, (uint32_t)(y * placement->across + x), *list_of(placement, x, y)},
                          sizeof(Link));
            *list_of(placement, x, y) = (uint32_t)BUFFER_COUNT(&placement->links, Link);
        }
    }
}

/* A new grid over the boxes so far. Those that come to lie beyond it go in its outer cells. */
static bool bin_all(Placement *placement, uint32_t count) {
    const Extents *boxes = BUFFER_ITEMS(&placement->boxes, Extents);
    Extents all = boxes[0];
    double sides = 0;
    for (uint32_t i = 0; i < count; i++) {
        all = extents_joined(all, boxes[i]);
        sides += MIN(boxes[i].high.x - boxes[i].low.x, boxes[i].high.y - boxes[i].low.y);
    }
    Point size = {all.high.x - all.low.x + 1, all.high.y - all.low.y + 1};
    double share = (double)BOXES_PER_CELL / count;
    double side = MAX(sqrt(size.x * size.y * share), MAX(size.x, size.y) * share);
    placement->cells_per_pixel = 1 / MAX(side, sides / count / 2);
    placement->origin = all.low;
    placement->across = (int32_t)(size.x * placement->cells_per_pixel) + 1;
    placement->down = (int32_t)(size.y * placement->cells_per_pixel) + 1;
    placement->next_binning = count + count / 2;
    buffer_clear(&placement->lists);
    buffer_clear(&placement->links);
    size_t nbytes = ((size_t)placement->across * (size_t)placement->down + 1) * sizeof(uint32_t);
    void *lists = buffer_extend(&placement->lists, nbytes);
    if (lists)
        memset(lists, 0, nbytes);
    for (uint32_t i = 0; lists && i < count; i++)
        bin_box(placement, i);
    return lists != NULL;
}

bool placement_add(Placement *placement, Extents box, uint32_t mark) {
    buffer_append(&placement->boxes, &box, sizeof box);
    buffer_append(&placement->marks, &mark, sizeof mark);
    uint32_t count = (uint32_t)BUFFER_COUNT(&placement->boxes, Extents);
    if (placement->boxes.failed || placement->marks.failed)
        return false;
    if (count == placement->next_binning)
        return bin_all(placement, count) && !placement->links.failed;
    if (placement->across)
        bin_box(placement, count - 1);
    return !placement->links.failed;
}

void placement_forget_from(Placement *placement, uint32_t mark) {
    size_t count = BUFFER_COUNT(&placement->marks, uint32_t);
    while (count && BUFFER_ITEMS(&placement->marks, uint32_t)[count - 1] >= mark)
        count--;
    placement->marks.size = count * sizeof(uint32_t);
    placement->boxes.size = count * sizeof(Extents);
    for (; placement->links.size; placement->links.size -= sizeof(Link)) {
        Link last = BUFFER_ITEMS(&placement->links, Link)[BUFFER_COUNT(&placement->links, Link) - 1];
        if (last.box < count)
            break;
        *list_of(placement, (int32_t)last.list, 0) = last.next;
    }
}

static double shared_area(Extents a, Extents b) {
    double width = MIN(a.high.x, b.high.x) - MAX(a.low.x, b.low.x);
    double height = MIN(a.high.y, b.high.y) - MAX(a.low.y, b.low.y);
    return width > 0 && height > 0 ? width * height : 0;
}

static bool keeps_clear(Extents a, Extents b, Clearance clearance) {
    double dx = ((a.low.x + a.high.x) - (b.low.x + b.high.x)) / 2;
    double dy = ((a.low.y + a.high.y) - (b.low.y + b.high.y)) / 2;
    return dx * dx + dy * dy >= clearance.distance * clearance.distance &&
           shared_area(a, b) <= clearance.overlap * MIN(shared_area(a, a), shared_area(b, b));
}

static bool clears_list(const Placement *placement, uint32_t list, Extents box, Clearance clearance) {
    for (const Link *links = BUFFER_ITEMS(&placement->links, Link); list; list = links[list - 1].next)
        if (!keeps_clear(box, BUFFER_ITEMS(&placement->boxes, Extents)[links[list - 1].box], clearance))
            return false;
    return true;
}

bool placement_fits(const Placement *placement, Extents box, Clearance clearance) {
    Extents image = {{-0.5, -0.5}, {placement->image.width - 0.5, placement->image.height - 0.5}};
    double area = shared_area(box, box);
    if (area - shared_area(box, image) > clearance.outside * area)
        return false;
    if (clearance.overlap == 1 && clearance.distance == 0)
        return true;
    Box cells = placement->across ? cells_under(placement, box, clearance.distance) : (Box){0};
    size_t count = BUFFER_COUNT(&placement->boxes, Extents);
    if (!placement->across ||
        (size_t)(cells.right - cells.left) * (size_t)(cells.bottom - cells.top) > count) {
        for (size_t i = 0; i < count; i++)
            if (!keeps_clear(box, BUFFER_ITEMS(&placement->boxes, Extents)[i], clearance))
                return false;
        return true;
    }
    for (int32_t y = cells.top; y < cells.bottom; y++)
        for (int32_t x = cells.left; x < cells.right; x++)
            if (!clears_list(placement, *list_of(placement, x, y), box, clearance))
                return false;
    return clears_list(placement, *list_of(placement, 0, placement->down), box, clearance);
}

void placement_free(Placement *placement) {
    buffer_free(&placement->boxes);
    buffer_free(&placement->marks);
    buffer_free(&placement->lists);
    buffer_free(&placement->links);
}
