#include "pipeline/inspect/sheet_labels.h"

#include "pipeline/base/text.h"
#include "pipeline/inspect/sheet_overlay.h"

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

typedef struct {
    const SinkList *sinks;
    ListedKind kind;
    int64_t op;
    SampledImage *images, *end; /* those that the file may describe, by rising index */
} Reading;

static double number_at(const json_t *list, size_t place) {
    return json_number_value(json_array_get(list, place));
}

static void add_box(SampledImage *image, const json_t *bbox, int64_t number, const char *name) {
    SheetLabel label = {SHEET_BOX,          number_at(bbox, 0), number_at(bbox, 1),
                        number_at(bbox, 2), number_at(bbox, 3), (uint16_t)number};
    snprintf(label.name, sizeof label.name, "%s", name);
    if (label.width > 0)
        buffer_append(&image->objects, &label, sizeof label);
}

static const char *class_name(const SinkList *sinks, int64_t number) {
    return number >= 0 && (uint64_t)number < sinks->class_count ? sinks->classes[number] : "?";
}

static void add_objects(SampledImage *image, const json_t *objects) {
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        const json_t *label = json_object_get(object, "label");
        const json_t *keypoints = json_object_get(object, "keypoints");
        json_int_t number = json_integer_value(json_object_get(object, "id"));
        char digits[32];
        snprintf(digits, sizeof digits, "%g", json_number_value(label));
        add_box(image, json_object_get(object, "bbox"), number,
                json_is_string(label) ? json_string_value(label) : digits);
        for (size_t k = 0; k < json_array_size(keypoints); k++) {
            const json_t *point = json_array_get(keypoints, k);
            SheetLabel dot = {number_at(point, 2) != 0 ? SHEET_SEEN_POINT : SHEET_HIDDEN_POINT,
                              number_at(point, 0) + 0.5, number_at(point, 1) + 0.5,
                              .number = (uint16_t)number};
            buffer_append(&image->objects, &dot, sizeof dot);
        }
    }
}

static void add_yolo_line(const Reading *reading, char *line) {
    double numbers[5];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = strtod(line, &line);
    SheetLabel label = {SHEET_SCALED_BOX,
                        numbers[1] - numbers[3] / 2,
                        numbers[2] - numbers[4] / 2,
                        numbers[3],
                        numbers[4],
                        (uint16_t)(BUFFER_COUNT(&reading->images->objects, SheetLabel) + 1)};
    snprintf(label.name, sizeof label.name, "%s",
             class_name(reading->sinks, numbers[0] < MAX_MAXVAL ? (int64_t)MAX(numbers[0], -1) : -1));
    buffer_append(&reading->images->objects, &label, sizeof label);
}

/* Our files have a line for each item or annotation, and it starts with the item's number. */
static void take_line(Reading *reading, char *line) {
    bool is_coco = reading->kind == LISTED_COCO;
    const char *opening = is_coco ? "{\"image_id\": " : "{\"index\": ";
    uint64_t number = 0;
    if (reading->kind == LISTED_YOLO)
        add_yolo_line(reading, line);
    line += strspn(line, ", ");
    if (!has_prefix(line, opening) || !parse_whole(line + strlen(opening), &number))
        return;
    while (reading->images < reading->end && reading->images->index + is_coco < number)
        reading->images++;
    for (SampledImage *image = reading->images; image < reading->end && image->index + is_coco == number;
         image++) {
        if (image->op != reading->op || image->labels_kind != reading->kind)
            continue;
        json_t *json = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
        if (is_coco)
            add_box(image, json_object_get(json, "bbox"), json_integer_value(json_object_get(json, "id")),
                    class_name(reading->sinks, json_integer_value(json_object_get(json, "category_id")) - 1));
        else
            add_objects(image, json_object_get(json, "objects"));
        json_decref(json);
    }
}

static bool read_lines(gzFile file, uint64_t nbytes, Reading reading) {
    Buffer line = {0};
    char part[4096];
    /* In a tar file other members follow; zlib stops at the end of a compressed one. */
    while (reading.images < reading.end && !(gzdirect(file) && (uint64_t)gztell(file) >= nbytes) &&
           gzgets(file, part, sizeof part)) {
        buffer_puts(&line, part);
        if (!strchr(part, '\n'))
            continue;
        buffer_putc(&line, '\0');
        if (line.failed)
            break;
        take_line(&reading, (char *)line.bytes);
        line.size = 0;
    }
    int fault = Z_OK;
    gzerror(file, &fault);
    bool ok = !line.failed && fault == Z_OK;
    buffer_free(&line);
    return ok;
}

static void read_file(const char *folder, SetFile labels, Reading reading, const Reporter *reporter) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, labels.file);
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    gzFile file = descriptor >= 0 && lseek(descriptor, (off_t)labels.offset, SEEK_SET) >= 0
                      ? gzdopen(descriptor, "rb")
                      : NULL;
    if (!file || !read_lines(file, labels.nbytes, reading))
        report(reporter, SEVERITY_WARNING, NOWHERE, "cannot read the labels in %s", path);
    if (file)
        gzclose(file);
    else
        close_quietly(&descriptor);
}

bool read_sheet_labels(const char *folder, const SinkList *sinks, const Buffer *gathered, Buffer *images,
                       const Reporter *reporter, Error *error) {
    const GatheredLabels *files = BUFFER_ITEMS(gathered, GatheredLabels);
    SampledImage *first = BUFFER_ITEMS(images, SampledImage);
    SampledImage *end = first + BUFFER_COUNT(images, SampledImage);
    for (SampledImage *image = first; image < end; image++) {
        for (size_t i = 0; i < BUFFER_COUNT(gathered, GatheredLabels); i++) {
            if (files[i].sink->image == image->op && files[i].sink->kind > image->labels_kind) {
                image->labels_kind = files[i].sink->kind;
                image->labels = (SetFile){0};
            }
        }
        if (image->labels.file)
            read_file(folder, image->labels,
                      (Reading){sinks, image->labels_kind, image->op, image, image + 1}, reporter);
    }
    for (size_t i = 0; i < BUFFER_COUNT(gathered, GatheredLabels); i++)
        read_file(folder, (SetFile){files[i].file, .nbytes = UINT64_MAX},
                  (Reading){sinks, files[i].sink->kind, files[i].sink->image, first, end}, reporter);
    for (const SampledImage *image = first; image < end; image++)
        if (image->objects.failed)
            return fail_memory(error);
    return true;
}
