/* JSON Schemas, draft 7. Nearly any value may be an expression, so the job's checks keys and shapes, and
 * leaves values to `render check`. */
#include "pipeline/base/json_memory.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/reference.h"
#include "pipeline/output/manifest.h"

#include <jansson.h>
#include <stdlib.h>

#define DRAFT "http://json-schema.org/draft-07/schema#"

static json_t *described(const char *description, json_t *schema) {
    json_object_set_new(schema, "description", json_string(description));
    return schema;
}

static json_t *typed(const char *type, const char *description) {
    return described(description, json_pack("{ss}", "type", type));
}

static json_t *scalar(const char *description) {
    return described(description, json_pack("{s[ss]}", "type", "string", "number"));
}

static json_t *closed_object(json_t *properties, json_t *required) {
    return json_pack("{sssososb}", "type", "object", "properties", properties, "required", required,
                     "additionalProperties", false);
}

static json_t *list_of(json_t *items) {
    return json_pack("{sssiso}", "type", "array", "minItems", 1, "items", items);
}

static json_t *literal_schema(const FieldSpec *field) {
    json_t *choices = NULL;
    switch (field->type) {
    case FIELD_WHOLE:
    case FIELD_NUMBER:
        return json_pack("{sssfsf}", "type", field->type == FIELD_WHOLE ? "integer" : "number", "minimum",
                         field->min, "maximum", field->max);
    case FIELD_BOOLEAN:
        return json_pack("{s[bbii]}", "enum", true, false, 1, 0);
    case FIELD_CHOICE:
        choices = json_array();
        for (const char *const *choice = field->choices; *choice; choice++) {
            uint64_t number = 0;
            json_array_append_new(choices, parse_whole(*choice, &number) ? json_integer((json_int_t)number)
                                                                         : json_string(*choice));
        }
        return json_pack("{so}", "enum", choices);
    case FIELD_TEMPLATE:
    case FIELD_LABEL:
        return json_pack("{s[sss]}", "type", "number", "boolean", "array");
    case FIELD_PAIR:
    case FIELD_SIZE:
    case FIELD_SHAPE:
    case FIELD_COLOR:
        return json_pack("{s[ss]}", "type", "array", "number");
    default:
        return json_pack("{ss}", "type", "array");
    }
}

static void add_field(json_t *properties, json_t *required, const FieldSpec *field) {
    Buffer text = {0};
    buffer_printf(&text, "%s (", field->help);
    put_field_type(&text, field);
    buffer_printf(&text, "%s%s)", field->fallback ? "; default " : "",
                  field->fallback ? field->fallback : "");
    json_t *schema = described(json_buffer_text(&text),
                               json_pack("{s[o{ss}]}", "anyOf", literal_schema(field), "type", "string"));
    buffer_free(&text);
    json_object_set_new(properties, field->name, schema);
    const char *british = british_spelling(field->name);
    if (british)
        json_object_set_new(properties, british,
                            json_pack("{ss+}", "description", "The same as ", field->name));
    else if (field->required)
        json_array_append_new(required, json_string(field->name));
}

static json_t *table_schema(json_t *properties, json_t *required, const FieldSpec *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        add_field(properties, required, &fields[i]);
    return closed_object(properties, required);
}

/* Letter case is free, and _ stands for -. */
static void put_name_pattern(Buffer *out, const char *name) {
    for (; *name; name++)
        buffer_printf(out, "[%c%c]", *name == '-' ? '_' : *name - 'a' + 'A', *name);
}

static json_t *definition(const char *name) {
    return json_pack("{ss+}", "$ref", "#/definitions/", name);
}

static json_t *per_schema(void) {
    return described("What keys the draws: matrix names, count or index.",
                     json_pack("{s[ss]}", "type", "array", "string"));
}

static json_t *op_schema(const OpSpec *spec) {
    json_t *properties = json_pack("{sososo}", "op", described(spec->help, json_object()), "id",
                                   scalar("A name for inputs and sinks to use. It also keys the op's draws."),
                                   "let", typed("object", "Names that are worked out once per repetition."));
    json_object_set_new(properties, "per", per_schema());
    json_t *required = json_array();
    FieldList fields = op_fields(spec);
    for (size_t i = 0; i < fields.count; i++)
        add_field(properties, required, fields.items[i]);
    if (spec->extra_inputs)
        json_object_set_new(properties, "inputs", typed("array", "The ids of the images to combine."));
    else if (op_is(spec, OP_TAKES_INPUT))
        json_object_set_new(properties, "input",
                            scalar("The id of the image to work on; the op before by default."));
    if (!op_is(spec, OP_LAUNCHES))
        json_object_del(properties, "let");
    for (const FieldSection *section = FIELD_SECTIONS; section < FIELD_SECTIONS + SECTION_COUNT; section++)
        if (section->key && op_is(spec, section->trait))
            json_object_set_new(properties, section->key, definition(section->key));
    if (op_is(spec, OP_HAS_MEMBERS)) {
        json_object_set_new(properties, "ops",
                            described("Its shapes and groups.", list_of(definition("op"))));
        json_array_append_new(required, json_string("ops"));
    }
    return closed_object(properties, required);
}

static json_t *any_op_schema(void) {
    json_t *names = json_array();
    json_t *cases = json_array();
    Buffer all = {0};
    for (int kind = 0; kind < OP_KIND_COUNT; kind++) {
        const OpSpec *spec = OP_SPECS[kind];
        if (!spec->help)
            continue;
        buffer_puts(&all, all.size ? "|" : "");
        size_t start = all.size;
        put_name_pattern(&all, spec->name);
        json_array_append_new(names, json_string(spec->name));
        json_array_append_new(cases, json_pack("{s{s{s{ss++}}s[s]}so}", "if", "properties", "op", "pattern",
                                               "^", json_buffer_text(&all) + MIN(start, all.size), "$",
                                               "required", "op", "then", op_schema(spec)));
    }
    json_t *schema =
        json_pack("{sss[s]s{s{sss[{so}{ssss++}]}}so}", "type", "object", "required", "op", "properties", "op",
                  "description", "What the op does; see 'render ops'.", "anyOf", "enum", names, "type",
                  "string", "pattern", "^(", json_buffer_text(&all), ")$", "allOf", cases);
    buffer_free(&all);
    return schema;
}

static json_t *sink_schema(void) {
    json_t *properties = json_pack(
        "{sosososo}", "name", typed("string", "Its key in the library's items and batches."), "path",
        typed(
            "string",
            "A template inside the output folder, whose extension picks the format; - for standard output."),
        "input", scalar("The id of the op to write; the last op by default."), "format",
        typed("string", "For standard output: an extension, as ppm or png."));
    for (int kind = 0; FILE_EXTENSIONS[kind]; kind++)
        for (const FieldSpec *field = format_spec((FileKind)kind)->fields; field && field->name; field++)
            add_field(properties, NULL, field);
    return table_schema(properties, json_pack("[s]", "path"), SINK_FIELDS, SINK_FIELD_COUNT);
}

static json_t *job_schema(void) {
    json_t *archive =
        closed_object(json_pack("{soso}", "path", typed("string", "A template with {shard}, ending in .tar."),
                                "items", scalar("Items per archive; 10000 by default.")),
                      json_pack("[s]", "path"));
    json_t *range = closed_object(
        json_pack("{so}", "range", described("Start, stop (left out) and an optional step.", json_object())),
        json_pack("[s]", "range"));
    json_t *matrix = json_pack("{sss{so}s{s[{s{ss}}o]}}", "type", "object", "properties", "exclude",
                               typed("array", "Partial combinations to drop before numbering."),
                               "additionalProperties", "anyOf", "not", "type", "object", range);
    json_t *properties =
        json_pack("{sosososososososososo}", "version",
                  described("Picks the defaults; 1 if left out, and 2 for new jobs.",
                            json_pack("{s[isis]}", "enum", 1, "1", 2, "2")),
                  "out", typed("string", "The output folder; out/NAME for NAME.yaml by default."), "seed",
                  scalar("Keys every random draw; 0 by default."), "matrix",
                  described("Every combination of these names' values; the last varies fastest.", matrix),
                  "count", scalar("Items per combination; 1 by default."), "params",
                  typed("object", "Names that are worked out once per item."), "ops",
                  described("What to draw, in order.", list_of(definition("op"))), "sinks",
                  described("What to write.", list_of(sink_schema())), "classes",
                  described("The labels, from class 0; or an expression that lists them.",
                            json_pack("{s[ss]}", "type", "array", "string")),
                  "archive", described("Puts the items' files into tar shards.", archive));
    json_object_set_new(properties, "per", per_schema());
    json_object_set_new(properties, "splits",
                        typed("object", "An outermost axis, split, with a count for each value."));
    json_t *schema = json_pack("{ssss}", "$schema", DRAFT, "title", "A render job");
    json_object_update_new(schema, closed_object(properties, json_pack("[ss]", "ops", "sinks")));
    json_object_set_new(schema, "patternProperties",
                        json_pack("{so}", "^x-", described("Ignored; a home for anchors.", json_object())));
    json_t *definitions = json_pack("{so}", "op", any_op_schema());
    for (const FieldSection *section = FIELD_SECTIONS; section < FIELD_SECTIONS + SECTION_COUNT; section++)
        if (section->key)
            json_object_set_new(
                definitions, section->key,
                described(section->help,
                          table_schema(json_object(), json_array(), &COMMON_FIELDS[section->first],
                                       (size_t)(section->end - section->first))));
    json_object_set_new(schema, "definitions", definitions);
    return schema;
}

static json_t *hex(int digit_count, const char *description) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "^[0-9a-f]{%d}$", digit_count);
    return described(description, json_pack("{ssss}", "type", "string", "pattern", pattern));
}

static json_t *count(const char *description) {
    return described(description, json_pack("{sssi}", "type", "integer", "minimum", 0));
}

static json_t *manifest_schema(void) {
    json_t *header =
        json_pack("{sosososo}", "format",
                  described("The manifest's format.", json_pack("{si}", "const", MANIFEST_FORMAT)), "job",
                  hex(64, "The digest of the job, after --set."), "encoder",
                  count("The version of compression: fast."), "items", count("The job's items."));
    json_t *entry =
        json_pack("{sososososososososo}", "path", typed("string", "Inside the folder."), "bytes",
                  count("The file's size."), "sha256", hex(64, "The file's digest."), "index",
                  count("Its item, or the first that it holds."), "items", count("In an archive."), "lines",
                  count("In a .jsonl file."), "gathered", count("The items in a COCO or .y4m file."),
                  "params", typed("object", "The item's matrix values and params."), "recipe",
                  hex(16, "Changes whenever the file's bytes could."));
    return json_pack("{sssss[{sssos[ss]}{sssos[sssss]}]}", "$schema", DRAFT, "title",
                     "A line of manifest.jsonl", "oneOf", "type", "object", "properties", header, "required",
                     "format", "job", "type", "object", "properties", entry, "required", "path", "bytes",
                     "sha256", "index", "params");
}

int schema_command(Command *command) {
    const char *name = command->operand_count ? command->operands[0] : "job";
    if (strcmp(name, "job") != 0 && strcmp(name, "manifest") != 0)
        return usage_error(command, "there is no schema '%s'; use job or manifest", name);
    json_t *schema = *name == 'j' ? job_schema() : manifest_schema();
    char *dumped = json_dumps(schema, JSON_INDENT(1) | JSON_REAL_PRECISION(16));
    Buffer text = {.failed = !dumped || json_memory_failed()};
    buffer_printf(&text, "%s\n", dumped ? dumped : "");
    free(dumped);
    json_decref(schema);
    return command_print(command, &text, EXIT_DONE);
}
