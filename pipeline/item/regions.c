#include "pipeline/item/regions.h"

#include "pipeline/codec/mask_runs.h"
#include "pipeline/item/mask_routes.h"

void regions_start(Regions *regions, const Item *item, uint32_t sink) {
    Buffer *buffers[] = {&regions->piece,    &regions->regions, &regions->keypoints, &regions->spans,
                         &regions->row_ends, &regions->counts,  &regions->orders};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_clear(buffers[i]);
    regions->format = item_sink_format(item, sink);
}

void regions_free(Regions *regions) {
    Buffer *buffers[] = {&regions->piece,    &regions->regions, &regions->keypoints, &regions->spans,
                         &regions->row_ends, &regions->counts,  &regions->orders};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

static void add_counts(Buffer *sums, const uint64_t *counts, size_t count) {
    if (!sums->size) {
        buffer_append(sums, counts, count * sizeof *counts);
        return;
    }
    for (size_t i = 0; i < count; i++)
        BUFFER_ITEMS(sums, uint64_t)[i] += counts[i];
}

bool regions_take_piece(Regions *regions, Error *error) {
    const RunsHeader *header = BUFFER_ITEMS(&regions->piece, RunsHeader);
    const MaskRun *run =
        (const MaskRun *)(const void *)(regions->piece.bytes + runs_offset(header->count_count));
    const MaskRun *last = (const MaskRun *)(const void *)(regions->piece.bytes + regions->piece.size) - 1;
    add_counts(&regions->counts, (const uint64_t *)(const void *)(header + 1), header->count_count);
    int32_t width = regions->format.width;
    for (int32_t segment = 0; run <= last; run++) {
        bool ends_segment = run == last || run[1].x == 0;
        Span span = {segment + run->x, ends_segment ? MIN(segment + RUN_SEGMENT, width) : segment + run[1].x,
                     run->value};
        if (span.value)
            buffer_append(&regions->spans, &span, sizeof span);
        if (!ends_segment)
            continue;
        segment = span.end < width ? span.end : 0;
        size_t end = BUFFER_COUNT(&regions->spans, Span);
        if (!segment)
            buffer_append(&regions->row_ends, &end, sizeof end);
    }
    buffer_clear(&regions->piece);
    return !(regions->counts.failed || regions->spans.failed || regions->row_ends.failed) ||
           fail_memory(error);
}

const Span *regions_row(const Regions *regions, int32_t y, size_t *count) {
    const size_t *ends = BUFFER_ITEMS(&regions->row_ends, size_t);
    bool inside = regions->spans.size && y >= 0 && (size_t)y < BUFFER_COUNT(&regions->row_ends, size_t);
    size_t start = inside && y ? ends[y - 1] : 0;
    *count = inside ? ends[y] - start : 0;
    return inside ? BUFFER_ITEMS(&regions->spans, Span) + start : NULL;
}

static uint32_t value_at(const Regions *regions, int32_t x, int32_t y) {
    size_t count = 0;
    const Span *spans = regions_row(regions, y, &count);
    while (count) {
        const Span *middle = &spans[count / 2];
        if (x >= middle->start && x < middle->end)
            return middle->value;
        spans = x < middle->start ? spans : middle + 1;
        count = x < middle->start ? count / 2 : (count - 1) / 2;
    }
    return 0;
}

/* Lists the objects, and for each piece of scenery how many of them were painted before it. */
static void list_objects(Regions *regions, const Item *item, const Mask *mask) {
    const Scene *scene = &item->scene;
    for (uint32_t i = 0; i < mask->ops.count; i++) {
        const SceneOp *mirror = &scene->ops[mask->ops.items[i]];
        const Op *op = &item->job->ops[mask->ops.items[i]];
        if (!op_is(op->spec, OP_DRAWS_SHAPES))
            continue;
        const SceneOp *original = &scene->ops[op->mirrors];
        for (uint32_t k = 0; k < original->object_count; k++) {
            const SceneObject *object = scene_object(scene, original->first_object + k);
            const char *label = scene_object_label(scene, object);
            Region region = {label, classes_find(&item->job->classes, label), EMPTY_BOX,
                             .first_keypoint = (uint32_t)BUFFER_COUNT(&regions->keypoints, Keypoint),
                             .keypoint_count = object->keypoint_count};
            buffer_append(&regions->regions, &region, sizeof region);
            for (uint32_t n = 0; n < object->keypoint_count; n++) {
                Point point = BUFFER_ITEMS(&scene->keypoints, Point)[object->first_keypoint + n];
                bool inside = mask_map_point(scene, item->job, mask->ops.items[i], &point);
                buffer_append(&regions->keypoints, &(Keypoint){point.x, point.y, inside}, sizeof(Keypoint));
            }
        }
        uint32_t objects_before = mirror->instances - original->object_count;
        for (uint32_t k = 0; k < mirror->mark_count; k++) {
            uint32_t value = scene_mark(scene, mirror->first_mark + k)->color[0];
            if (value <= mirror->instances)
                objects_before = value;
            else if (MAX_MAXVAL - value == BUFFER_COUNT(&regions->orders, uint32_t))
                buffer_append(&regions->orders, &objects_before, sizeof objects_before);
        }
    }
}

static void measure_spans(const Regions *regions) {
    Region *list = BUFFER_ITEMS(&regions->regions, Region);
    uint32_t object_count = region_count(regions);
    for (int32_t y = 0; y < regions->format.height; y++) {
        size_t count = 0;
        for (const Span *span = regions_row(regions, y, &count); count > 0; count--, span++) {
            if (span->value > object_count)
                continue;
            Region *region = &list[span->value - 1];
            region->area += (uint64_t)(span->end - span->start);
            region->box = box_union(region->box, (Box){span->start, y, span->end, y + 1});
        }
    }
}

static bool is_hidden(const Regions *regions, uint32_t object, const Keypoint *point) {
    uint32_t value = value_at(regions, (int32_t)MIN(point->x + 0.5, regions->format.width - 1.0),
                              (int32_t)MIN(point->y + 0.5, regions->format.height - 1.0));
    return value <= region_count(regions)
               ? value > object
               : BUFFER_ITEMS(&regions->orders, uint32_t)[MAX_MAXVAL - value] >= object;
}

bool regions_finish(Regions *regions, const Item *item, uint32_t sink, Error *error) {
    list_objects(regions, item, item->job->sinks[sink].mask);
    if (regions->regions.failed || regions->keypoints.failed || regions->orders.failed)
        return fail_memory(error);
    measure_spans(regions);
    for (uint32_t place = 0; place < region_count(regions); place++) {
        Region *region = BUFFER_ITEMS(&regions->regions, Region) + place;
        /* An object that nothing could hide was not counted. */
        region->area_alone = MAX(region->area, BUFFER_ITEMS(&regions->counts, uint64_t)[place]);
        if (!region->area)
            region->box = (Box){0};
        for (uint32_t i = 0; i < region->keypoint_count; i++) {
            Keypoint *point = BUFFER_ITEMS(&regions->keypoints, Keypoint) + region->first_keypoint + i;
            point->seen = point->seen && region->area && !is_hidden(regions, place + 1, point);
        }
    }
    return true;
}
