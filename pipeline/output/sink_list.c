#include "pipeline/output/sink_list.h"

#include "pipeline/output/out_file.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>

#define SINK_LIST_NAME "sinks.json"

static const char *const KIND_NAMES[] = {"other", "image", "mask", "yolo", "coco", "objects"};

static ListedKind kind_of(const Sink *sink) {
    static const ListedKind BY_FORM[] = {[LABELS_SHAPES] = LISTED_OTHER,
                                         [LABELS_OBJECTS] = LISTED_OBJECTS,
                                         [LABELS_COCO] = LISTED_COCO,
                                         [LABELS_YOLO] = LISTED_YOLO};
    if (sink->role != SINK_IMAGE)
        return BY_FORM[sink->labels];
    return sink->is_mask ? LISTED_MASK : LISTED_IMAGE;
}

static void put_pattern(Buffer *out, const Expr *path) {
    const char *text = path->kind == EXPR_CONSTANT ? value_word(path->constant) : NULL;
    for (uint32_t i = 0; path->kind == EXPR_TEMPLATE && i < path->operand_count; i++)
        put_pattern(out, path->operands[i]);
    if (!text && path->kind != EXPR_TEMPLATE)
        buffer_putc(out, '*');
    for (; text && *text; text++) {
        buffer_append(out, "\\", strchr("*?[\\", *text) != NULL);
        buffer_putc(out, *text);
    }
}

static void put_list(Buffer *out, const Job *job) {
    Buffer pattern = {0};
    buffer_puts(out, "{\"job\": \"");
    buffer_put_hex(out, job->digest.bytes, sizeof job->digest.bytes);
    buffer_puts(out, "\", \"classes\": [");
    for (uint32_t i = 0; i < job->classes.count; i++) {
        buffer_puts(out, i ? ", " : "");
        buffer_put_json_string(out, job->classes.names[i]);
    }
    buffer_puts(out, "], \"sinks\": [");
    for (const Sink *sink = job->sinks; sink < job->sinks + job->sink_count; sink++) {
        buffer_printf(out, "%s\n{\"holds\": \"%s\", \"image\": %u, \"gathers\": %s, \"pattern\": ",
                      sink > job->sinks ? "," : "", KIND_NAMES[kind_of(sink)], sink->image,
                      sink->gathers ? "true" : "false");
        pattern.size = 0;
        put_pattern(&pattern, sink->path.expr);
        buffer_put_json_string(out, buffer_text(&pattern));
        buffer_putc(out, '}');
    }
    buffer_puts(out, "]}\n");
    out->failed = out->failed || pattern.failed;
    buffer_free(&pattern);
}

bool sink_list_write(Folder *folder, const Job *job, Error *error) {
    bool is_needed = false;
    for (uint32_t i = 0; i < job->sink_count; i++)
        is_needed = is_needed || kind_of(&job->sinks[i]) >= LISTED_MASK;
    if (!is_needed)
        return true;
    Buffer text = {0};
    OutFile file = {0};
    put_list(&text, job);
    bool ok = out_file_start(&file, folder, STATE_FOLDER_NAME "/" SINK_LIST_NAME, error) &&
              writer_put_buffer(out_file_writer(&file), &text, error) && out_file_close(&file, error) &&
              out_file_move(&file, folder->state, SINK_LIST_NAME, error);
    out_file_free(&file);
    buffer_free(&text);
    return ok;
}

static const char *keep_text(Arena *arena, const json_t *text) {
    return json_is_string(text) ? arena_text(arena, json_string_value(text), json_string_length(text)) : NULL;
}

static bool take_list(const json_t *root, Arena *arena, SinkList *list) {
    const json_t *sinks = json_object_get(root, "sinks");
    const json_t *classes = json_object_get(root, "classes");
    *list = (SinkList){ARENA_NEW(arena, ListedSink, json_array_size(sinks)),
                       ARENA_NEW(arena, const char *, json_array_size(classes)), json_array_size(sinks),
                       json_array_size(classes)};
    bool ok = list->sinks && list->classes;
    for (size_t i = 0; ok && i < list->class_count; i++) {
        list->classes[i] = keep_text(arena, json_array_get(classes, i));
        ok = list->classes[i] != NULL;
    }
    for (size_t i = 0; ok && i < list->count; i++) {
        const json_t *entry = json_array_get(sinks, i);
        const char *holds = json_string_value(json_object_get(entry, "holds"));
        ListedSink *sink = &list->sinks[i];
        *sink = (ListedSink){LISTED_OTHER, keep_text(arena, json_object_get(entry, "pattern")),
                             json_integer_value(json_object_get(entry, "image")),
                             json_is_true(json_object_get(entry, "gathers"))};
        for (size_t kind = 0; holds && kind < COUNT_OF(KIND_NAMES); kind++)
            if (strcmp(holds, KIND_NAMES[kind]) == 0)
                sink->kind = (ListedKind)kind;
        ok = sink->pattern != NULL;
    }
    return ok;
}

SinkList sink_list_read(const char *folder, const Digest *job, Arena *arena) {
    int root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int state = open_subfolder(root, STATE_FOLDER_NAME);
    int file = open_plain_file(state, SINK_LIST_NAME);
    errno = 0;
    json_t *json = file < 0 ? NULL : json_loadfd(file, 0, NULL);
    const char *hex = json_string_value(json_object_get(json, "job"));
    Digest digest;
    SinkList list = {0};
    if (!hex || !parse_hex(hex, digest.bytes, sizeof digest.bytes) ||
        memcmp(&digest, job, sizeof digest) != 0 || !take_list(json, arena, &list))
        list = (SinkList){.out_of_memory = errno == ENOMEM};
    json_decref(json);
    close_quietly(&file);
    close_quietly(&state);
    close_quietly(&root);
    return list;
}
