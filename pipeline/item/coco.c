#include "pipeline/item/coco.h"

#include "pipeline/item/label_text.h"

#include <stdlib.h>

/* Where a column enters or leaves an object, above the pixel (x, y). */
typedef struct {
    uint32_t x, y, object;
} Crossing;

static void put_image(Buffer *out, const Item *item, uint32_t sink) {
    Format format = item_sink_format(item, sink);
    put_whole(out, "{\"id\": ", (int64_t)item->index + 1);
    buffer_puts(out, ", \"file_name\": ");
    buffer_put_json_string(out, item->outputs[sink].image_name);
    put_whole(out, ", \"width\": ", format.width);
    put_whole(out, ", \"height\": ", format.height);
    buffer_puts(out, "}\n");
}

typedef struct {
    const Span *spans;
    size_t count;
} RowWalk;

/* The row's value at `x`, which only grows. Lowers `end` to where that may change. */
static uint32_t walk_to(RowWalk *row, int32_t x, int32_t *end) {
    for (; row->count && row->spans->end <= x; row->count--)
        row->spans++;
    if (!row->count)
        return 0;
    bool inside = row->spans->start <= x;
    *end = MIN(*end, inside ? row->spans->end : row->spans->start);
    return inside ? row->spans->value : 0;
}

static void add_crossings(Buffer *crossings, const Regions *regions, Crossing first, int32_t end) {
    for (; first.object && first.object <= region_count(regions) && (int32_t)first.x < end; first.x++)
        buffer_append(crossings, &first, sizeof first);
}

/* COCO's runs go down the columns, and ours along the rows. So its borders are where two rows differ. */
static void find_crossings(const Regions *regions, Buffer *crossings) {
    for (int32_t y = 0; y <= regions->format.height; y++) {
        RowWalk above;
        RowWalk below;
        above.spans = regions_row(regions, y - 1, &above.count);
        below.spans = regions_row(regions, y, &below.count);
        for (int32_t x = 0, end = 0; x < regions->format.width; x = end) {
            end = regions->format.width;
            uint32_t left = walk_to(&above, x, &end);
            uint32_t entered = walk_to(&below, x, &end);
            if (left == entered)
                continue;
            add_crossings(crossings, regions, (Crossing){(uint32_t)x, (uint32_t)y, left}, end);
            add_crossings(crossings, regions, (Crossing){(uint32_t)x, (uint32_t)y, entered}, end);
        }
    }
}

/* A stable counting sort. Leaves each key's end in `ends`. */
static void sort_crossings(const Crossing *from, Crossing *to, size_t count, bool by_object, size_t *ends,
                           size_t key_count) {
    memset(ends, 0, (key_count + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(by_object ? from[i].object : from[i].x) + 1]++;
    for (size_t key = 1; key < key_count; key++)
        ends[key] += ends[key - 1];
    for (size_t i = 0; i < count; i++)
        to[ends[by_object ? from[i].object : from[i].x]++] = from[i];
}

/* Five bits to a character from '0' on, lowest first and signed, with a sixth for "more follow". */
static void put_compressed(Buffer *out, int64_t number) {
    for (bool more = true; more;) {
        int bits = (int)(number & 31);
        number = floor_div(number, 32);
        more = number != (bits & 16 ? -1 : 0);
        char letter = (char)('0' + bits + (more ? 32 : 0));
        buffer_append(out, "\\", letter == '\\');
        buffer_putc(out, letter);
    }
}

/* The lengths of the runs of 0 and 1 in turn. From the fourth on, each is less the one two before it. */
static void put_counts(Buffer *out, const Crossing *crossings, size_t count, Format format) {
    int64_t lengths[2] = {0, 0};
    int64_t start = 0;
    int64_t total = (int64_t)format.width * format.height;
    for (size_t i = 0, run = 0; start < total; i++) {
        int64_t end = i < count ? (int64_t)crossings[i].x * format.height + crossings[i].y : total;
        /* A run may go on from the bottom of one column to the top of the next. */
        if (i + 1 < count && (int64_t)crossings[i + 1].x * format.height + crossings[i + 1].y == end) {
            i++;
            continue;
        }
        put_compressed(out, end - start - (run > 2 ? lengths[run % 2] : 0));
        lengths[run++ % 2] = end - start;
        start = end;
    }
}

static void put_annotation(Buffer *out, const Item *item, const Regions *regions, uint32_t object,
                           const Crossing *crossings, size_t count) {
    const Region *region = region_at(regions, object - 1);
    put_whole(out, "{\"image_id\": ", (int64_t)item->index + 1);
    /* From the item alone, so that shards agree. */
    put_whole(out, ", \"id\": ", (int64_t)item->index * (MAX_MAXVAL + 1) + object);
    put_whole(out, ", \"category_id\": ", region->class_number + 1);
    buffer_puts(out, ", \"bbox\": ");
    put_box(out, region->box);
    put_whole(out, ", \"area\": ", (int64_t)region->area);
    put_whole(out, ", \"iscrowd\": 0, \"segmentation\": {\"size\": [", regions->format.height);
    put_whole(out, ", ", regions->format.width);
    buffer_puts(out, "], \"counts\": \"");
    put_counts(out, crossings, count, regions->format);
    buffer_puts(out, "\"}}\n");
}

void coco_put_item(Buffer *out, const Item *item, uint32_t sink, const Regions *regions) {
    put_image(out, item, sink);
    Buffer found = {0};
    find_crossings(regions, &found);
    Crossing *crossings = BUFFER_ITEMS(&found, Crossing);
    size_t count = BUFFER_COUNT(&found, Crossing);
    size_t width = (size_t)regions->format.width;
    size_t object_end = (size_t)region_count(regions) + 1;
    Crossing *by_column = calloc(count + 1, sizeof *by_column);
    size_t *ends = malloc((MAX(width, object_end) + 1) * sizeof *ends);
    bool ok = !found.failed && by_column && ends;
    if (ok && count) {
        sort_crossings(crossings, by_column, count, false, ends, width);
        sort_crossings(by_column, crossings, count, true, ends, object_end);
        for (uint32_t object = 1; object < object_end; object++)
            if (region_shows(region_at(regions, object - 1), item->outputs[sink].min_visible))
                put_annotation(out, item, regions, object, crossings + ends[object - 1],
                               ends[object] - ends[object - 1]);
    }
    out->failed = out->failed || !ok;
    free(ends);
    free(by_column);
    buffer_free(&found);
}
