#include "pipeline/cli/command.h"
#include "pipeline/cli/reference.h"

enum { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON };

static const char *const ROLE_NAMES[] = {
    [OP_PATTERN] = "pattern", [OP_SHAPE] = "shape", [OP_GROUP] = "group",
    [OP_FILTER] = "filter",   [OP_PROBE] = "probe", [OP_SOURCE] = "source"};

static void put_example(Buffer *out, const OpSpec *spec, const char *indent) {
    buffer_printf(out, "%sops:\n", indent);
    for (const char *line = spec->example; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        buffer_printf(out, "%s  - %.*s\n", indent, length, line);
        line += length;
    }
    buffer_printf(out, "%ssinks:\n%s  - path: %s.png\n", indent, indent, spec->name);
}

static void put_field_text(Buffer *out, const FieldSpec *field) {
    enum { INDENT = 14 };
    buffer_printf(out, "  %-*s", INDENT - 2, field->name);
    put_field_type(out, field);
    if (field->required || field->fallback)
        buffer_printf(out, "; %s%s", field->required ? "required" : "default ",
                      field->required ? "" : field->fallback);
    buffer_printf(out, "\n%*s", INDENT, "");
    put_wrapped(out, field->help, INDENT);
}

static void put_other_keys(Buffer *out, const OpSpec *spec) {
    buffer_puts(out, "\nOther keys: id");
    if (op_is(spec, OP_TAKES_INPUT))
        buffer_puts(out, spec->extra_inputs ? ", inputs" : ", input");
    buffer_puts(out, op_is(spec, OP_HAS_MEMBERS) ? ", ops" : "");
    buffer_puts(out, op_is(spec, OP_LAUNCHES) ? ", let" : "");
    for (const FieldSection *section = FIELD_SECTIONS; section < FIELD_SECTIONS + SECTION_COUNT; section++) {
        if (!section->key || !op_is(spec, section->trait))
            continue;
        buffer_printf(out, "\n  %s: {", section->key);
        for (int field = section->first; field < section->end; field++)
            buffer_printf(out, "%s%s", COMMON_FIELDS[field].name, field + 1 < section->end ? ", " : "}");
    }
    buffer_putc(out, '\n');
}

static void put_op_text(Buffer *out, const OpSpec *spec) {
    FieldList fields = op_fields(spec);
    buffer_printf(out, "%s (%s)\n", spec->name, ROLE_NAMES[spec->role]);
    put_wrapped(out, spec->help, 0);
    buffer_puts(out, "\nFields:\n");
    for (size_t i = 0; i < fields.count; i++)
        put_field_text(out, fields.items[i]);
    put_other_keys(out, spec);
    buffer_puts(out, "\nExample:\n");
    put_example(out, spec, "  ");
}

static void put_table(Buffer *out, const FieldSpec *fields, size_t count) {
    buffer_puts(out, count ? "| field | value | default | meaning |\n|---|---|---|---|\n" : "");
    for (const FieldSpec *field = fields; field < fields + count; field++) {
        buffer_printf(out, "| `%s` | ", field->name);
        put_field_type(out, field);
        if (field->fallback)
            buffer_printf(out, " | `%s` | %s |\n", field->fallback, field->help);
        else
            buffer_printf(out, " | %s | %s |\n", field->required ? "required" : "", field->help);
    }
    buffer_puts(out, count ? "\n" : "");
}

static void put_op_markdown(Buffer *out, const OpSpec *spec) {
    buffer_printf(out, "\n## %s\n\nA %s. %s\n\n", spec->name, ROLE_NAMES[spec->role], spec->help);
    put_table(out, spec->fields, field_count(spec->fields));
    buffer_puts(out, "```yaml\n");
    put_example(out, spec, "");
    buffer_puts(out, "```\n");
}

static void put_markdown_opening(Buffer *out) {
    buffer_puts(out,
                "# Op reference\n\n<!-- Made by `render ops --format markdown` from the field tables. -->\n\n"
                "[The job file](job-file.md) tells how ops join, and [drawing](drawing.md) gives the exact "
                "arithmetic.\n\n## Shared fields\n\n");
    for (const FieldSection *section = FIELD_SECTIONS; section < FIELD_SECTIONS + SECTION_COUNT; section++) {
        if (section->key)
            buffer_printf(out, "Inside `%s`. ", section->key);
        buffer_printf(out, "%s:\n\n", section->help);
        put_table(out, &COMMON_FIELDS[section->first], (size_t)(section->end - section->first));
    }
    buffer_puts(out, "Sinks:\n\n");
    put_table(out, SINK_FIELDS, SINK_FIELD_COUNT);
    buffer_puts(out, "Coordinates and lengths reach up to 1e9.\n");
}

static void put_json_text(Buffer *out, const char *key, Buffer *text) {
    buffer_printf(out, ", \"%s\": ", key);
    buffer_put_json_string(out, buffer_text(text));
    out->failed = out->failed || text->failed;
    buffer_free(text);
}

static void put_op_json(Buffer *out, const OpSpec *spec) {
    FieldList fields = op_fields(spec);
    Buffer text = {0};
    buffer_printf(out, "{\"op\": \"%s\", \"role\": \"%s\", \"help\": ", spec->name, ROLE_NAMES[spec->role]);
    buffer_put_json_string(out, spec->help);
    put_example(&text, spec, "");
    put_json_text(out, "example", &text);
    buffer_puts(out, ", \"fields\": [");
    for (size_t i = 0; i < fields.count; i++) {
        const FieldSpec *field = fields.items[i];
        buffer_printf(out, "%s{\"name\": \"%s\", \"required\": %s", i ? ", " : "", field->name,
                      field->required ? "true" : "false");
        put_field_type(&text, field);
        put_json_text(out, "value", &text);
        buffer_puts(&text, field->fallback ? field->fallback : "");
        put_json_text(out, "default", &text);
        buffer_putc(out, '}');
    }
    buffer_puts(out, "]}");
}

static void put_all_ops(Buffer *out, int format) {
    if (format == FORMAT_MARKDOWN)
        put_markdown_opening(out);
    for (int kind = 0; kind < OP_KIND_COUNT; kind++) {
        const OpSpec *spec = OP_SPECS[kind];
        if (!spec->help)
            continue;
        if (format == FORMAT_MARKDOWN) {
            put_op_markdown(out, spec);
        } else if (format == FORMAT_JSON) {
            buffer_puts(out, out->size ? ",\n" : "[\n");
            put_op_json(out, spec);
        } else {
            buffer_printf(out, "%-12s", spec->name);
            put_wrapped(out, spec->help, 12);
        }
    }
    if (format != FORMAT_MARKDOWN)
        buffer_puts(out, format == FORMAT_JSON ? "\n]\n"
                                               : "\n'render ops OP' shows an op's fields and an example.\n");
}

int ops_command(Command *command) {
    static void (*const PRINTERS[])(Buffer *, const OpSpec *) = {put_op_text, put_op_markdown, put_op_json};
    int format = FORMAT_TEXT;
    if (!flag_choice(command, FLAG_FORMAT, command->verb->formats, &format))
        return EXIT_USAGE;
    Buffer text = {0};
    if (!command->operand_count) {
        put_all_ops(&text, format);
        return command_print(command, &text, EXIT_DONE);
    }
    Error error;
    int kind = op_kind_named(command->operands[0], NOWHERE, &error);
    if (kind < 0)
        return command_fail(command, &error);
    PRINTERS[format](&text, OP_SPECS[kind]);
    buffer_puts(&text, format == FORMAT_JSON ? "\n" : "");
    return command_print(command, &text, EXIT_DONE);
}
