/* Reads `sinks` and `archive`. */
#include "pipeline/job/load_labels.h"
#include "pipeline/job/paths.h"
#include "pipeline/job/slips.h"
#include "pipeline/job/sweep.h"

static const char *last_literal(const Expr *path) {
    const Expr *last = path->kind == EXPR_TEMPLATE ? path->operands[path->operand_count - 1] : path;
    return last->kind == EXPR_CONSTANT ? value_word(last->constant) : "";
}

static Setting compile_path(Loader *loader, Compiler *compiler, const YamlNode *node, const char *text) {
    Setting setting = {NULL, node->at};
    Error error;
    check_path_slips(loader, node);
    const char *tidy = path_tidy(text, compiler->arena);
    if (!tidy)
        loader_out_of_memory(loader);
    else if (has_prefix(tidy, "~/"))
        loader_fault(loader, node->at,
                     "a path stays inside the output folder; use out: or --out to pick that");
    else if (path_check_output(tidy, node->at, &error) || loader_error(loader, &error))
        setting.expr = compile_template(loader, compiler, node, tidy);
    return setting;
}

static bool load_stdout_format(Loader *loader, const YamlNode *map, Sink *sink) {
    const YamlNode *format = find_value(map, "format");
    if (!format)
        return loader_fault(loader, map->at, "a sink to standard output needs a format, as format: ppm");
    const char *name = read_name(loader, format, "format");
    Error error;
    return name && (file_format_from_path(loader_format(loader, "-.%s", name + (*name == '.')), format->at,
                                          &sink->file, &error) ||
                    loader_error(loader, &error));
}

/* A sink that only the library reads needs no path. One is made up, so that the rest is checked as usual. */
static const YamlNode *stand_in_path(Loader *loader, const YamlNode *map, uint32_t place) {
    YamlNode *node = loader->for_arrays ? loader_alloc(loader, 1, sizeof *node) : NULL;
    const YamlNode *labels = find_value(map, "labels");
    const char *form = labels && labels->kind == YAML_TEXT ? labels->text : "";
    const char *name = !labels                   ? "{index}.npy"
                       : same_word(form, "yolo") ? "{index}.txt"
                       : same_word(form, "coco") ? "all.json"
                                                 : "{index}.json";
    if (node)
        *node = (YamlNode){.text = loader_format(loader, "sink-%u/%s", place, name),
                           .at = map->at,
                           .kind = YAML_TEXT,
                           .quoted = true};
    return node;
}

static bool load_path(Loader *loader, Compiler *compiler, const YamlNode *map, Sink *sink) {
    const YamlNode *node = find_value(map, "path");
    if (!node)
        node = stand_in_path(loader, map, (uint32_t)(sink - loader->job->sinks));
    if (!node)
        return loader_fault(loader, map->at, "a sink needs the key 'path'");
    sink->written_path = read_name(loader, node, "path");
    if (!sink->written_path)
        return false;
    sink->path = compile_path(loader, compiler, node, sink->written_path);
    sink->to_stdout = strcmp(sink->written_path, "-") == 0;
    if (!sink->path.expr || sink->to_stdout)
        return sink->path.expr && load_stdout_format(loader, map, sink);
    const YamlNode *format = find_value(map, "format");
    if (format)
        loader_fault(loader, format->at, "format is for path: \"-\"; a file's extension picks its format");
    const char *ending = last_literal(sink->path.expr);
    sink->extension_varies =
        sink->path.expr->kind == EXPR_TEMPLATE && (!strchr(ending, '.') || same_word(ending, ".gz"));
    sink->file.kind = FILE_PNM;
    Error error;
    return sink->extension_varies ||
           file_format_from_path(sink->written_path, node->at, &sink->file, &error) ||
           loader_error(loader, &error);
}

/* The choice that a setting makes for all items, or -1. */
static int fixed_choice(const Sink *sink, int field) {
    const Expr *expr = sink->fields[field].expr;
    const char *word = expr && expr->kind == EXPR_CONSTANT ? value_word(expr->constant) : NULL;
    return word ? field_find_choice(&SINK_FIELDS[field], word) : -1;
}

static void check_settings_apply(Loader *loader, const YamlNode *map, const Sink *sink) {
    const Setting *fields = sink->fields;
    if (fixed_choice(sink, SINK_ASCII) == 1 && sink->role == SINK_IMAGE &&
        !format_spec(sink->file.kind)->has_ascii)
        loader_fault(loader, fields[SINK_ASCII].at, "a .%s file has no ASCII form; write .pnm",
                     FILE_EXTENSIONS[sink->file.kind]);
    if (find_value(map, "layout") && !find_value(map, "ascii"))
        loader_fault(loader, fields[SINK_LAYOUT].at, "layout needs ascii: true");
    if (find_value(map, "compression") && !sink->extension_varies && !file_is_compressed(sink->file))
        report(loader->reporter, SEVERITY_WARNING, fields[SINK_COMPRESSION].at,
               "compression does nothing here; end the path in .gz or .png");
    if (fields[SINK_FIELD].expr && fields[SINK_FIELD].expr->kind != EXPR_CONSTANT)
        loader_fault(loader, fields[SINK_FIELD].at, "field is the same for all items; write a sink for each");
    if (fields[SINK_IDLE].expr && fields[SINK_IDLE].expr->kind != EXPR_CONSTANT)
        loader_fault(loader, fields[SINK_IDLE].at, "idle is the same for all items; write a sink for each");
}

static void attach_to_dump(Loader *loader, Sink *sink, Position at) {
    const Op *dump = loader_op(loader, sink->input);
    if (sink->role == SINK_LABELS || sink->is_mask) {
        loader_fault(loader, at, "an index dump has no shapes; write it as .txt, .csv or an image");
    } else if (sink->role == SINK_IMAGE) {
        Error error;
        Compiler compiler = loader_compiler(loader, "", "field");
        Setting idle = sink->fields[SINK_IDLE];
        FieldValue shows_idle = {0};
        if (idle.expr)
            (void)field_from_value(&SINK_FIELDS[SINK_IDLE], idle.expr->constant, (Format){0}, NULL,
                                   &shows_idle, &error);
        Op map = {.spec = dump->spec->shown_by,
                  .kind = op_kind_of(dump->spec->shown_by),
                  .title = loader_format(loader, "%s, %s", dump->title, dump->spec->shown_by->name),
                  .at = at,
                  .inputs = {sink->input},
                  .input_count = 1,
                  .fields = {{expr_constant(&compiler, sink->field, at, &error), at}, idle},
                  .hidden = true,
                  .mirrors = NO_OP};
        if (map.fields[0].expr || loader_error(loader, &error))
            sink->input =
                add_op(loader, map, (uint64_t)(sink->field | shows_idle.given << 8 | shows_idle.choice << 9));
    }
}

static void attach_to_image(Loader *loader, Sink *sink, Position at) {
    if (sink->role == SINK_TABLE || (sink->fields[SINK_FIELD].expr && !sink->is_mask))
        loader_fault(loader, at, "this sink needs an index-dump as its input, and '%s' is an image%s",
                     loader_op(loader, sink->input)->title,
                     sink->file.kind == FILE_TXT ? "; for its boxes, add labels: yolo" : "");
    else if (sink->role == SINK_LABELS || sink->is_mask)
        attach_labels(loader, sink, at);
}

static void digest_sink(Loader *loader, Sink *sink) {
    const Op *input = loader_op(loader, sink->input);
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_digest(&hasher, &input->digest);
    /* Stored recipes of the first version do not name it. */
    if (loader->job->rules != version_rules(1))
        hasher_add_whole(&hasher, (uint64_t)loader->job->rules->version);
    hasher_add_whole(&hasher, sink->to_stdout ? 1 + 2 * sink->file.kind + sink->file.gzip : 0);
    expr_hash(sink->path.expr, loader->names, &hasher);
    for (int field = 0; field < SINK_FIELD_COUNT; field++)
        hash_setting(loader, &SINK_FIELDS[field], sink->fields[field], &hasher);
    const FieldSpec *own = format_spec(sink->file.kind)->fields;
    for (size_t field = 0; own && own[field].name; field++)
        hash_setting(loader, &own[field], sink->format_fields[field], &hasher);
    for (uint32_t i = 0; i < sink->shapes.count; i++) {
        const char *id = loader_op(loader, sink->shapes.items[i])->id;
        hasher_add_text(&hasher, id ? id : "");
    }
    hash_classes(loader, sink, &hasher);
    if (sink->sharing)
        hasher_add_whole(&hasher, sink->sharing);
    sink->digest = hasher_finish(&hasher);
    uses_merge(&sink->uses, &input->uses);
    if (sink->role == SINK_LABELS) {
        uses_add(&sink->uses, SLOT_INDEX);
        for (uint32_t slot = FIRST_NAMED_SLOT; slot < loader->job->first_let; slot++)
            if (!value_is_sealed(loader->job->fixed_values[slot]))
                uses_add(&sink->uses, slot);
    }
}

static void load_name(Loader *loader, const YamlNode *node, Sink *sink) {
    const char *name = node ? read_name(loader, node, "name") : NULL;
    if (!name)
        return;
    if (!*name || strcmp(name, "params") == 0 || strcmp(name, "boxes") == 0 || strcmp(name, "classes") == 0)
        loader_fault(loader, node->at, "a sink's name cannot be empty, or params, boxes or classes");
    for (const Sink *other = loader->job->sinks; other < sink; other++)
        if (other->name && strcmp(other->name, name) == 0)
            loader_fault(loader, node->at, "two sinks have the name '%s'", name);
    sink->name = name;
}

static void check_sink_keys(Loader *loader, const YamlNode *map, const FieldSpec *own) {
    const char *keys[SINK_FIELD_COUNT + MAX_FORMAT_FIELDS + 5] = {"path", "input", "format", "name"};
    size_t count = 4;
    for (int field = 0; field < SINK_FIELD_COUNT; field++)
        keys[count++] = SINK_FIELDS[field].name;
    for (; own && own->name; own++)
        keys[count++] = own->name;
    check_keys(loader, map, keys, "a sink");
}

/* Returns what the file as a whole depends on: its path and its compression. */
static Uses load_settings(Loader *loader, Compiler *compiler, const YamlNode *map, Sink *sink) {
    const FieldSpec *own = format_spec(sink->file.kind)->fields;
    Uses file_uses = compiler->uses;
    check_sink_keys(loader, map, own);
    for (int field = 0; field < SINK_FIELD_COUNT; field++) {
        sink->fields[field] = compile_field(loader, compiler, &SINK_FIELDS[field], map, "a sink");
        if (field == SINK_COMPRESSION)
            file_uses = compiler->uses;
    }
    for (size_t field = 0; own && own[field].name; field++)
        sink->format_fields[field] = compile_field(loader, compiler, &own[field], map, "a sink");
    return file_uses;
}

static void load_sink(Loader *loader, const YamlNode *map, Sink *sink, uint32_t place) {
    static const SinkRole ROLES[] = {
        [HOLDS_IMAGE] = SINK_IMAGE, [HOLDS_TABLE] = SINK_TABLE, [HOLDS_LABELS] = SINK_LABELS};
    if (!expect_kind(loader, map, YAML_MAP, "a sink, as {path: image.png},"))
        return;
    load_name(loader, find_value(map, "name"), sink);
    Compiler compiler = loader_compiler(loader, loader_format(loader, "sink#%u", place), "path");
    bool has_path = load_path(loader, &compiler, map, sink);
    Uses file_uses = load_settings(loader, &compiler, map, sink);
    const YamlNode *input = find_value(map, "input");
    sink->input = input ? find_op_by_id(loader, input) : loader->last_op;
    sink->image = sink->input;
    if (!has_path)
        return;
    sink->role = ROLES[format_spec(sink->file.kind)->holds];
    sink->field = MAX(fixed_choice(sink, SINK_FIELD), 0);
    sink->is_mask = sink->field >= SINK_FIELD_INSTANCES && sink->field <= SINK_FIELD_CLASSES;
    load_label_form(loader, map, sink);
    sink->uses = compiler.uses;
    sink->gathers =
        (format_spec(sink->file.kind)->gathers || sink->labels == LABELS_COCO) && !sink->to_stdout;
    Error error;
    if (sink->gathers &&
        !sweep_outer_axes(loader->job, &file_uses, sink->path.at, &sink->outer_axis_count, &error)) {
        error_append(&error, "%s", sink->file.kind == FILE_JSONL ? "; for a file per item, use .json" : "");
        loader_error(loader, &error);
    }
    check_settings_apply(loader, map, sink);
    if (loader->fault_count)
        return;
    sink->readers = list_readers(loader, sink->input);
    bool reads_dump = op_is(loader_op(loader, sink->input)->spec, OP_RECORDS);
    if (sink->fields[SINK_IDLE].expr && !(reads_dump && sink->role == SINK_IMAGE))
        loader_fault(loader, sink->fields[SINK_IDLE].at, "idle is for the picture of an index dump");
    (reads_dump ? attach_to_dump : attach_to_image)(loader, sink, map->at);
    if (!loader->fault_count)
        digest_sink(loader, sink);
}

static void load_archive(Loader *loader, const YamlNode *map) {
    enum { USUAL_ARCHIVE_ITEMS = 10000 };
    Job *job = loader->job;
    if (!expect_kind(loader, map, YAML_MAP, "archive"))
        return;
    check_keys(loader, map, (const char *const[]){"path", "items", NULL}, "archive");
    const YamlNode *items = find_value(map, "items");
    const YamlNode *node = find_value(map, "path");
    job->archive_items = USUAL_ARCHIVE_ITEMS;
    if (items)
        read_fixed_whole(loader, items, "items", 1, MAX_ITEMS, &job->archive_items);
    if (!node)
        loader_fault(loader, map->at, "archive needs the key 'path', as path: \"train-{shard:04}.tar\"");
    const char *path = node ? read_name(loader, node, "path") : NULL;
    if (!path)
        return;
    if (strlen(path) < 4 || !same_word(path + strlen(path) - 4, ".tar"))
        loader_fault(loader, node->at, "an archive's path must end in .tar");
    loader->names[SLOT_SHARD] = job->names[SLOT_SHARD] = "shard";
    Compiler compiler = loader_compiler(loader, "archive", "path");
    job->archive_path = compile_path(loader, &compiler, node, path);
    Error error;
    if (!sweep_outer_axes(job, &compiler.uses, node->at, &job->archive_axis_count, &error))
        loader_error(loader, &error);
    else if (job->archive_path.expr && !job->archive_axis_count && job->item_count > job->archive_items &&
             !uses_has(&compiler.uses, SLOT_SHARD))
        loader_fault(loader, node->at, "the items fill several archives, so the path needs {shard}");
}

/* A job with objects but no labels of them gets such a sink, for the library's boxes alone. `like` is the
 * sink whose image it takes. */
static void add_box_sink(Loader *loader, const YamlNode *like) {
    Job *job = loader->job;
    const YamlNode *input = find_value(like, "input");
    const YamlEntry entries[] = {{&(YamlNode){.text = "labels", .kind = YAML_TEXT},
                                  &(YamlNode){.text = "objects", .at = like->at, .kind = YAML_TEXT}},
                                 {&(YamlNode){.text = "input", .kind = YAML_TEXT}, input}};
    const YamlNode map = {.entries = entries, .at = like->at, .count = input ? 2 : 1, .kind = YAML_MAP};
    load_sink(loader, &map, &job->sinks[job->sink_count], job->sink_count);
    job->sinks[job->sink_count++].name = "boxes";
}

/* The first sink that shows the job to have objects; NULL if none does, or if one has labels of them. */
static const YamlNode *find_unlabelled_objects(const Job *job, const YamlNode *list, bool is_bare) {
    const YamlNode *found = is_bare && job->classes.count ? list->items[0] : NULL;
    for (uint32_t place = job->sink_count; place-- > 0;) {
        const Sink *sink = &job->sinks[place];
        if (sink->role == SINK_LABELS && sink->mask)
            return NULL;
        if (sink->field == SINK_FIELD_OBJECTS || sink->field == SINK_FIELD_CLASSES)
            found = list->items[place];
    }
    return found;
}

void load_sinks(Loader *loader, const YamlNode *root) {
    Job *job = loader->job;
    const YamlNode *list = find_value(root, "sinks");
    bool has_none = !list || list->kind == YAML_EMPTY || (list->kind == YAML_LIST && !list->count);
    const YamlNode *bare_sink = &(YamlNode){.at = root->at, .kind = YAML_MAP};
    const YamlNode bare_list = {.items = &bare_sink, .count = 1, .kind = YAML_LIST};
    if (has_none && loader->for_arrays)
        list = &bare_list;
    if (has_none && !loader->for_arrays)
        loader_fault(loader, list ? list->at : root->at,
                     "the job has no sinks; add sinks: [{path: image.png}]");
    else if (expect_kind(loader, list, YAML_LIST, "sinks"))
        job->sinks = loader_alloc(loader, list->count + 1, sizeof(Sink));
    for (; list && job->sinks && job->sink_count < list->count; job->sink_count++)
        load_sink(loader, list->items[job->sink_count], &job->sinks[job->sink_count], job->sink_count);
    bool may_add = loader->for_arrays && list && job->sinks && !loader->fault_count;
    const YamlNode *unlabelled = may_add ? find_unlabelled_objects(job, list, has_none) : NULL;
    if (unlabelled)
        add_box_sink(loader, unlabelled);
    const YamlNode *archive = find_value(root, "archive");
    if (archive)
        load_archive(loader, archive);
    for (uint32_t i = 0, stdout_count = 0; job->sinks && i < job->sink_count; i++)
        if (job->sinks[i].to_stdout && (archive || stdout_count++))
            loader_fault(loader, job->sinks[i].path.at,
                         "only one sink can write to standard output, and none in a job with an archive");
}
