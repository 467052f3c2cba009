#include "pipeline/item/item.h"

#include "pipeline/expr/template.h"
#include "pipeline/item/columns.h"
#include "pipeline/item/mask_routes.h"
#include "pipeline/item/masks.h"
#include "pipeline/item/scene_op.h"
#include "pipeline/job/paths.h"
#include "pipeline/job/sweep.h"

/* A chunk's rows are made in one go, so where a resize shrinks a huge image its chunks must be short. */
#define MAX_CHUNK_UPSTREAM_NBYTES MIB(16)

enum { MAX_SHOWN_LIST_NBYTES = 60 };

static void fetch_for_reading(const void *start, size_t nbytes) {
    for (size_t at = 0; at < nbytes; at += 64)
        __builtin_prefetch((const uint8_t *)start + at, 0, 2);
}

Scope item_scope(Item *item) {
    return (Scope){.values = item->values,
                   .first_let = item->job->first_let,
                   .seed = item->job->seed,
                   .index = item->index,
                   .keys = item->keys,
                   .files = &item->scene.files,
                   .length = 1,
                   .arena = &item->arena};
}

static bool read_sink_choice(const Sink *sink, int field, const Scope *scope, int *choice, Error *error) {
    Value value = 0;
    FieldValue result = {.at = sink->fields[field].at};
    if (!expr_eval(sink->fields[field].expr, scope, &value, error) ||
        !field_from_value(&SINK_FIELDS[field], value, (Format){0}, NULL, &result, error))
        return false;
    *choice = result.choice;
    return true;
}

static bool read_format_options(const Sink *sink, const Scope *scope, FileFormat *file, Error *error) {
    const FieldSpec *specs = format_spec(sink->file.kind)->fields;
    for (size_t i = 0; specs && specs[i].name; i++) {
        Value value = 0;
        FieldValue result = {.at = sink->format_fields[i].at};
        if (!expr_eval(sink->format_fields[i].expr, scope, &value, error) ||
            !field_from_value(&specs[i], value, (Format){0}, NULL, &result, error))
            return false;
        file->options[i] = specs[i].choices ? result.choice : result.number;
    }
    return true;
}

static bool load_output(Item *item, const Sink *sink, const Scope *scope, Output *output, Error *error) {
    buffer_clear(&item->text);
    if (!template_expand(sink->path.expr, scope, 0, &item->text, error))
        return false;
    output->path = arena_text(&item->arena, buffer_text(&item->text), item->text.size);
    if (!output->path)
        return fail_memory(error);
    output->file = sink->file;
    output->file.encoder = item->job->rules->encoder;
    if (!path_check_output(output->path, sink->path.at, error) ||
        (sink->extension_varies && !file_format_from_path(output->path, sink->path.at, &output->file, error)))
        return false;
    if (sink->extension_varies &&
        (!file_is_image(output->file.kind) || format_spec(output->file.kind)->gathers))
        return fail_at(error, sink->path.at,
                       "an extension that varies must be a single image's, and '%s' is not", output->path);
    int ascii = 0;
    int layout = 0;
    bool ok = read_sink_choice(sink, SINK_ASCII, scope, &ascii, error) &&
              read_sink_choice(sink, SINK_LAYOUT, scope, &layout, error) &&
              read_sink_choice(sink, SINK_COMPRESSION, scope, &output->file.zlib_level, error) &&
              read_format_options(sink, scope, &output->file, error);
    output->file.ascii = ascii;
    output->file.line_per_row = layout;
    return ok;
}

bool item_load(Item *item, const Job *job, uint64_t index, Error *error) {
    arena_reset(&item->arena);
    item->job = job;
    item->index = (uint32_t)index;
    item->prepared_count = 0;
    input_log_clear(&item->scene.files);
    item->scene.files.cache = job->inputs;
    item->values = arena_copy(&item->arena, job->fixed_values, job->first_let * sizeof(Value));
    item->outputs = ARENA_NEW(&item->arena, Output, job->sink_count);
    if (!item->values || !item->outputs)
        return fail_memory(error);
    sweep_locate(job, index, item->values);
    item->keys = sweep_draw_keys(job, item->values, &item->arena);
    if (!item->keys)
        return fail_memory(error);
    Scope scope = item_scope(item);
    for (const Binding *param = job->params.items; param < job->params.items + job->params.count; param++)
        if (uses_has(&job->varying, param->slot) &&
            !expr_eval(param->expr, &scope, &item->values[param->slot], error))
            return false;
    for (uint32_t i = 0; i < job->sink_count; i++)
        if (!load_output(item, &job->sinks[i], &scope, &item->outputs[i], error))
            return false;
    return true;
}

static bool can_prepare(const Item *item, const Op *op) {
    bool ready = op->needed && (op->mirrors == NO_OP || item->scene.ops[op->mirrors].ready);
    for (uint32_t i = 0; i < op->input_count; i++)
        ready = ready && item->scene.ops[op->inputs[i]].ready;
    return ready;
}

static bool prepare_op(Item *item, uint32_t place, Error *error) {
    const Op *op = &item->job->ops[place];
    Scene *scene = &item->scene;
    if (!can_prepare(item, op))
        return true;
    uint32_t first_file = input_log_start_section(&scene->files);
    if (!scene_prepare_op(scene, item->job, place, item_scope(item), error))
        return false;
    scene->ops[place].first_file = first_file;
    scene->ops[place].end_file = input_log_start_section(&scene->files);
    return op->reads_files || op->spec->role == OP_SOURCE || scene->ops[place].end_file == first_file ||
           fail(error, ERROR_SYSTEM, "a fault in render: '%s' read a file that no recipe covers", op->title);
}

static bool hash_files_read(Item *item, uint32_t place, Hasher *hasher, Error *error) {
    if (!item->prepared_count && !scene_start(&item->scene, item->job, error))
        return false;
    for (; item->prepared_count <= place; item->prepared_count++) {
        if (!prepare_op(item, item->prepared_count, error)) {
            item->prepared_count = 0;
            return false;
        }
    }
    const SceneOp *op = &item->scene.ops[place];
    for (uint32_t file = op->first_file; file < op->end_file; file++)
        hasher_add_digest(hasher, &BUFFER_ITEMS(&item->scene.files.digests, Digest)[file]);
    return true;
}

bool item_find_recipes(Item *item, Error *error) {
    const Job *job = item->job;
    for (uint32_t i = 0; i < job->sink_count; i++) {
        const Sink *sink = &job->sinks[i];
        bool draws = uses_has(&sink->uses, SLOT_DRAWS);
        Hasher hasher;
        hasher_start(&hasher);
        hasher_add_digest(&hasher, &sink->digest);
        hasher_add_whole(&hasher,
                         file_is_compressed(item->outputs[i].file) ? (uint64_t)job->rules->encoder : 0);
        hasher_add_whole(&hasher, draws ? job->seed : 0);
        hasher_add_whole(&hasher, uses_has(&sink->uses, SLOT_INDEX) ? item->index : 0);
        if (uses_has(&sink->uses, SLOT_COUNT))
            value_hash(item->values[SLOT_COUNT], &hasher);
        for (uint32_t slot = FIRST_NAMED_SLOT; slot < job->first_let; slot++) {
            if (uses_has(&sink->uses, slot)) {
                hasher_add_text(&hasher, job->names[slot]);
                value_hash(item->values[slot], &hasher);
            }
        }
        for (uint32_t reader = 0; reader < sink->readers.count; reader++)
            if (!hash_files_read(item, sink->readers.items[reader], &hasher, error))
                return false;
        item->outputs[i].recipe = hasher_finish_key(&hasher);
    }
    return true;
}

Format item_sink_format(const Item *item, uint32_t sink) {
    return item->scene.ops[item->job->sinks[sink].input].format;
}

int32_t item_chunk_count(const Item *item, uint32_t sink) {
    int32_t chunk_rows = item->outputs[sink].chunk_rows;
    return chunk_rows ? (item_sink_format(item, sink).height + chunk_rows - 1) / chunk_rows : 0;
}

Rows item_sink_rows(const Item *item, uint32_t sink) {
    return (Rows){0, item_chunk_count(item, sink) ? item_sink_format(item, sink).height : 0};
}

static bool prepare_objects(Item *item, const Sink *sink, Output *output, Error *error) {
    Scope scope = item_scope(item);
    FieldValue least;
    FieldValue name;
    if (!field_eval(&SINK_FIELDS[SINK_MIN_VISIBLE], sink->fields[SINK_MIN_VISIBLE], &scope, (Format){0},
                    &least, error) ||
        !field_eval(&SINK_FIELDS[SINK_IMAGES], sink->fields[SINK_IMAGES], &scope, (Format){0}, &name, error))
        return false;
    output->min_visible = least.number;
    output->image_name = name.text;
    return (!sink_needs_classes(sink) || mask_check_classes(&item->scene, item->job, sink->mask, error)) &&
           mask_prepare_tally(&item->scene, item->job, sink->mask, error);
}

static bool prepare_output(Item *item, uint32_t place, Error *error) {
    const Sink *sink = &item->job->sinks[place];
    const SceneOp *input = &item->scene.ops[sink->input];
    Output *output = &item->outputs[place];
    if (!sink_has_chunks(sink) || !input->ready)
        return true;
    if (sink->mask && !prepare_objects(item, sink, output, error))
        return false;
    if (!raster_for_file(output->file, input->format, sink->path.at, &output->raster, error))
        return false;
    uint64_t affordable = MAX_CHUNK_UPSTREAM_NBYTES * (uint64_t)input->format.height / input->peak_nbytes;
    output->chunk_rows = (int32_t)CLAMP(affordable, 1, (uint64_t)raster_chunk_rows(&output->raster));
    if (output->raster.encoder >= 2) /* its bits follow from the image alone */
        output->chunk_rows = raster_chunk_rows(&output->raster);
    return true;
}

static bool finish_op(Item *item, uint32_t place, Error *error) {
    SceneOp *op = &item->scene.ops[place];
    if (place >= item->prepared_count && !prepare_op(item, place, error))
        return false;
    if (!scene_decode_pictures(&item->scene, error))
        return op->ready = false;
    if (!op->source.file)
        return true;
    op->ready = source_decode(&op->source, &item->scene.files, &item->job->ops[place], &op->picture, error);
    return op->ready;
}

bool item_prepare(Item *item, const Reporter *reporter, Error *error) {
    const Job *job = item->job;
    if (!item->prepared_count && !scene_start(&item->scene, job, error))
        return false;
    bool ok = true;
    Error later;
    for (uint32_t step = 0; step < job->op_count + job->sink_count && (ok || reporter); step++) {
        Error *fault = ok ? error : &later;
        bool passed = step >= job->op_count ? prepare_output(item, step - job->op_count, fault)
                                            : finish_op(item, step, fault);
        if (!passed && reporter) {
            item_blame(item, fault);
            report_error(reporter, fault);
        }
        ok = ok && passed;
    }
    item->prepared_count = ok ? job->op_count : 0;
    return ok;
}

void item_fetch(const Item *item) {
    enum { HEAD_NBYTES = 512, LABELS_NBYTES = 4096 };
    fetch_for_reading(item->values, HEAD_NBYTES); /* the outputs and their paths follow */
    fetch_for_reading(item->scene.ops, HEAD_NBYTES);
    fetch_for_reading(item->scene.labels.bytes, MIN(item->scene.labels.size, LABELS_NBYTES));
}

void item_release_inputs(Item *item) {
    input_log_release(&item->scene.files);
}

void item_free(Item *item) {
    scene_free(&item->scene);
    arena_free(&item->arena);
    buffer_free(&item->text);
}

static void append_value(Error *message, Value value) {
    Buffer list = {0};
    if (value_list(value) || value_row(value))
        value_put_json(&list, value);
    bool short_list = list.size && list.size <= MAX_SHOWN_LIST_NBYTES && !list.failed;
    error_append(message, "%s", short_list ? buffer_text(&list) : value_summary(value).text);
    buffer_free(&list);
}

void item_blame(const Item *item, Error *error) {
    const Matrix *matrix = &item->job->matrix;
    if (item->job->item_count == 1)
        return;
    Error name;
    error_set(&name, error->kind, NOWHERE, "item %u", item->index);
    uint32_t shown = item->values && item->outputs ? MIN(matrix->axis_count, 6) : 0;
    for (uint32_t i = 0; i < shown; i++) {
        error_append(&name, "%s%s = ", i ? ", " : " (", matrix->axes[i].name);
        append_value(&name, item->values[matrix->axes[i].slot]);
    }
    error_prefix(error, "%s%s: ", name.text, shown ? ")" : "");
}
