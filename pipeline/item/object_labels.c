#include "pipeline/item/object_labels.h"

#include "pipeline/item/coco.h"
#include "pipeline/item/label_text.h"
#include "pipeline/item/labels.h"

static void put_object(Buffer *out, const Regions *regions, uint32_t place) {
    const Region *region = region_at(regions, place);
    put_whole(out, "{\"id\": ", place + 1);
    buffer_puts(out, ", \"label\": ");
    buffer_puts(out, region->label);
    buffer_puts(out, ", \"bbox\": ");
    put_box(out, region->box);
    put_whole(out, ", \"area\": ", (int64_t)region->area);
    put_number(out, ", \"visible\": ", region_visible(region));
    buffer_puts(out, ", \"keypoints\": [");
    for (uint32_t i = 0; i < region->keypoint_count; i++) {
        const Keypoint *point = BUFFER_ITEMS(&regions->keypoints, Keypoint) + region->first_keypoint + i;
        put_number(out, i ? ", [" : "[", point->x);
        put_number(out, ", ", point->y);
        buffer_puts(out, point->seen ? ", 1]" : ", 0]");
    }
    buffer_puts(out, "]}");
}

void objects_put_json(Buffer *out, const Item *item, uint32_t sink, const Regions *regions) {
    put_number(out, "{\"index\": ", item->values[SLOT_INDEX]);
    put_whole(out, ", \"size\": [", regions->format.width);
    put_whole(out, ", ", regions->format.height);
    buffer_puts(out, "], \"params\": ");
    labels_put_params(out, item->job, item->values);
    buffer_puts(out, ", \"objects\": [");
    const char *separator = "";
    for (uint32_t place = 0; place < region_count(regions); place++) {
        if (region_visible(region_at(regions, place)) < item->outputs[sink].min_visible)
            continue;
        buffer_puts(out, separator);
        put_object(out, regions, place);
        separator = ", ";
    }
    buffer_puts(out, "]}\n");
}

static void put_yolo(Buffer *out, const Item *item, uint32_t sink, const Regions *regions) {
    double width = regions->format.width;
    double height = regions->format.height;
    for (uint32_t place = 0; place < region_count(regions); place++) {
        const Region *region = region_at(regions, place);
        if (!region_shows(region, item->outputs[sink].min_visible))
            continue;
        Box box = region->box;
        put_whole(out, "", region->class_number);
        put_number(out, " ", (box.left + box.right) / (2 * width));
        put_number(out, " ", (box.top + box.bottom) / (2 * height));
        put_number(out, " ", (box.right - box.left) / width);
        put_number(out, " ", (box.bottom - box.top) / height);
        buffer_putc(out, '\n');
    }
}

bool objects_put(Buffer *out, const Item *item, uint32_t sink, Regions *regions, Error *error) {
    LabelForm form = item->job->sinks[sink].labels;
    if (!regions_finish(regions, item, sink, error))
        return false;
    (form == LABELS_COCO   ? coco_put_item
     : form == LABELS_YOLO ? put_yolo
                           : objects_put_json)(out, item, sink, regions);
    return !out->failed || fail_memory(error);
}
