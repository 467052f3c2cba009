#include "pipeline/job/load_labels.h"

#include "pipeline/job/mask_graph.h"
#include "pipeline/job/slips.h"

static void add_class(Loader *loader, const char *name, Position at, Buffer *json) {
    Classes *classes = &loader->job->classes;
    buffer_clear(json);
    buffer_put_json_string(json, name);
    ClassNumber *entry = json->failed ? NULL : key_table_put(&classes->numbers, class_key(buffer_text(json)));
    if (!entry) {
        loader_out_of_memory(loader);
    } else if (entry->number) {
        loader_fault(loader, at, "the class '%.80s' is listed twice", name);
    } else {
        classes->names[classes->count++] = name;
        entry->number = classes->count;
    }
}

static const char *class_name(Loader *loader, Value value, Position at, Buffer *text) {
    buffer_clear(text);
    if (value_word(value))
        return value_word(value);
    value_put_json(text, value);
    if (*buffer_text(text) == '[' || *buffer_text(text) == '{')
        loader_fault(loader, at, "a class is a word or a number, not %s", value_summary(value).text);
    size_t quotes = text->size > 1 && *buffer_text(text) == '"';
    return loader_format(loader, "%.*s", (int)(text->size - 2 * quotes), buffer_text(text) + quotes);
}

/* The entries of a list are text, as labels are. Anything else is an expression that gives a list. */
void load_classes(Loader *loader, const YamlNode *root) {
    const YamlNode *node = find_value(root, "classes");
    Value value = 0;
    if (!node || (node->kind == YAML_TEXT && !read_fixed_value(loader, node, "classes", true, &value)))
        return;
    const ValueList *list = value_list(value);
    uint32_t count = list ? list->count : node->kind == YAML_LIST ? node->count : 0;
    if (!count || count > MAX_MAXVAL) {
        loader_fault(loader, node->at, "classes needs a list of 1 to %d labels, as [cat, dog]", MAX_MAXVAL);
        return;
    }
    Classes *classes = &loader->job->classes;
    *classes = (Classes){loader_alloc(loader, count, sizeof(const char *)), 0, {sizeof(ClassNumber)}};
    Buffer text = {0};
    for (uint32_t i = 0; classes->names && i < count && loader->fault_count < 20; i++) {
        const char *name = list ? class_name(loader, list->items[i], node->at, &text)
                                : read_name(loader, node->items[i], "a class");
        if (name)
            add_class(loader, name, list ? node->at : node->items[i]->at, &text);
    }
    buffer_free(&text);
}

static bool suits_file(LabelForm form, const Sink *sink) {
    if (form == LABELS_YOLO)
        return sink->file.kind == FILE_TXT;
    return form == LABELS_COCO ? sink->file.kind == FILE_JSON && !sink->to_stdout
                               : file_is_labels(sink->file.kind);
}

void load_label_form(Loader *loader, const YamlNode *map, Sink *sink) {
    static const char *const ENDINGS[] = {".json or .jsonl", ".json or .jsonl", ".json", ".txt"};
    const Setting *fields = sink->fields;
    Setting setting = fields[SINK_LABEL_FORM];
    const char *word =
        setting.expr && setting.expr->kind == EXPR_CONSTANT ? value_word(setting.expr->constant) : NULL;
    int form = word ? field_find_choice(&SINK_FIELDS[SINK_LABEL_FORM], word) : -1;
    if (find_value(map, "labels") && form < 0) {
        if (setting.expr && setting.expr->kind != EXPR_CONSTANT)
            loader_fault(loader, setting.at, "labels is the same for all items; write a sink for each");
        return;
    }
    if (form >= 0) {
        sink->labels = (LabelForm)form;
        sink->role = SINK_LABELS;
        if (!suits_file(sink->labels, sink))
            loader_fault(loader, setting.at, "labels: %s needs a path that ends in %s", word, ENDINGS[form]);
    }
    if (fields[SINK_MIN_VISIBLE].expr && sink->labels == LABELS_SHAPES)
        loader_fault(loader, fields[SINK_MIN_VISIBLE].at, "min_visible needs labels: objects, coco or yolo");
    if (fields[SINK_IMAGES].expr && sink->labels != LABELS_COCO)
        loader_fault(loader, fields[SINK_IMAGES].at, "images needs labels: coco");
    if (sink_needs_classes(sink) && !loader->job->classes.count && !loader->fault_count)
        loader_fault(loader, map->at,
                     "this sink numbers the labels, so the job needs a list of them, as classes: [cat, dog]");
}

static void name_images(Loader *loader, Sink *sink, Position at) {
    for (const Sink *other = loader->job->sinks; !sink->fields[SINK_IMAGES].expr && other < sink; other++) {
        if (other->role == SINK_IMAGE && other->input == sink->input && !other->to_stdout &&
            !other->gathers) {
            sink->fields[SINK_IMAGES] = other->path;
            uses_merge(&sink->uses, &other->uses);
        }
    }
    if (!sink->fields[SINK_IMAGES].expr)
        loader_fault(loader, at, "labels: coco needs the images' file names, as images: \"{index:05}.png\"");
}

/* pycocotools copies "info" when it loads results. */
static void write_coco_opening(Loader *loader, Sink *sink) {
    const Classes *classes = &loader->job->classes;
    Buffer text = {0};
    buffer_puts(&text, "{\"info\": {}, \"licenses\": [], \"categories\": [");
    for (uint32_t i = 0; i < classes->count; i++) {
        buffer_printf(&text, "%s{\"id\": %u, \"name\": ", i ? ", " : "", i + 1);
        buffer_put_json_string(&text, classes->names[i]);
        buffer_putc(&text, '}');
    }
    buffer_putc(&text, ']');
    sink->opening = text.failed ? NULL : arena_text(&loader->job->arena, buffer_text(&text), text.size);
    if (!sink->opening)
        loader_out_of_memory(loader);
    buffer_free(&text);
}

static bool has_label(const Op *op) {
    bool found = op->common[COMMON_LABEL].expr != NULL;
    for (uint32_t i = 0; i < op->member_count; i++)
        found = found || has_label(&op->members[i]);
    return found;
}

/* An op that paints with another's result, and has no label to stand for that, drops the objects in it. */
static void warn_of_lost_objects(Loader *loader, uint32_t last, OpList upstream) {
    const Op *reader = NULL;
    for (uint32_t i = 0; !reader && i < upstream.count; i++) {
        const Op *op = loader_op(loader, upstream.items[i]);
        reader = op->side_count && !has_label(op) ? op : NULL;
    }
    OpList needed = reader ? list_needed(loader, last, false) : (OpList){0};
    int64_t lost_count = 0;
    for (uint32_t i = 0; i < needed.count; i++)
        lost_count += has_label(loader_op(loader, needed.items[i]));
    for (uint32_t i = 0; i < upstream.count; i++)
        lost_count -= has_label(loader_op(loader, upstream.items[i]));
    if (reader && lost_count > 0)
        warn_once(loader, reader->at,
                  "source and sample take only pixels, so the objects of the image that they name get no "
                  "labels here; to move those, draw them in a group with a transform, or use warp");
}

static void attach_to_objects(Loader *loader, Sink *sink, OpList upstream, Position at) {
    bool has_objects = false;
    bool has_scenery = false; /* over an object */
    for (uint32_t i = 0; i < upstream.count; i++) {
        const Op *op = loader_op(loader, upstream.items[i]);
        has_objects = has_objects || has_label(op);
        has_scenery = has_scenery ||
                      (has_objects && op_is(op->spec, OP_DRAWS_SHAPES) && !op->common[COMMON_LABEL].expr);
    }
    if (!has_objects)
        report(loader->reporter, SEVERITY_WARNING, at,
               "no shape of this sink's image has a label, so there are no objects");
    warn_of_lost_objects(loader, sink->input, upstream);
    if (sink->labels == LABELS_COCO) {
        name_images(loader, sink, at);
        write_coco_opening(loader, sink);
    }
    const Mask *mask = find_object_mask(loader, upstream, sink->role == SINK_LABELS);
    if (!mask)
        return;
    sink->input = mask_end(mask);
    if (sink->role == SINK_LABELS)
        sink->mask = mask;
    else if (has_scenery || sink->field == SINK_FIELD_CLASSES)
        sink->input = add_renumbering(
            loader, mask, sink->field == SINK_FIELD_CLASSES ? RENUMBER_CLASSES : RENUMBER_OBJECTS);
}

void attach_labels(Loader *loader, Sink *sink, Position at) {
    if (sink->role == SINK_LABELS && sink->is_mask)
        loader_fault(loader, at, "field: %s writes an image; end the path in .png or .pgm",
                     SINK_FIELDS[SINK_FIELD].choices[sink->field]);
    OpList upstream = list_upstream(loader, sink->input);
    sink->sharing = sharing_key(loader, upstream);
    if (sink->field == SINK_FIELD_INSTANCES) {
        sink->input = add_instance_mask(loader, upstream);
        return;
    }
    if (sink->is_mask || sink->labels != LABELS_SHAPES) {
        attach_to_objects(loader, sink, upstream, at);
        return;
    }
    sink->shapes.items = upstream.items;
    for (uint32_t i = 0; i < upstream.count; i++) {
        Op *op = loader_op(loader, upstream.items[i]);
        if (op_is(op->spec, OP_DRAWS_SHAPES)) {
            op->labelled = true;
            sink->shapes.items[sink->shapes.count++] = upstream.items[i];
        }
    }
}

void hash_classes(const Loader *loader, const Sink *sink, Hasher *hasher) {
    for (uint32_t i = 0; sink_needs_classes(sink) && i < loader->job->classes.count; i++)
        hasher_add_text(hasher, loader->job->classes.names[i]);
}
