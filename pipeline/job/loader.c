#include "pipeline/job/loader.h"

#include <stdio.h>

bool loader_error(Loader *loader, const Error *error) {
    loader->fault_count++;
    report_error(loader->reporter, error);
    return false;
}

bool loader_fault(Loader *loader, Position at, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_INPUT, at, format, arguments);
    va_end(arguments);
    return loader_error(loader, &error);
}

bool loader_out_of_memory(Loader *loader) {
    return loader_error(loader, &(Error){.kind = ERROR_SYSTEM, .text = "out of memory"});
}

void *loader_alloc(Loader *loader, size_t count, size_t each_nbytes) {
    void *items = arena_alloc(&loader->job->arena, count * each_nbytes);
    if (!items)
        loader_out_of_memory(loader);
    return items;
}

const char *loader_format(Loader *loader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = loader_alloc(loader, length + 1, 1);
    if (!text)
        return "";
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

Compiler loader_compiler(Loader *loader, const char *owner, const char *field) {
    return (Compiler){.arena = &loader->job->arena,
                      .names = loader->names,
                      .name_count = loader->job->first_let,
                      .owner = owner,
                      .field = field,
                      .keying = loader->keying,
                      .functions = loader->functions,
                      .files = &loader->files,
                      .formula = loader->formula,
                      .has_rows = loader->has_rows};
}

bool expect_kind(Loader *loader, const YamlNode *node, YamlKind kind, const char *what) {
    static const char *const WANTED[] = {[YAML_TEXT] = "a single value",
                                         [YAML_LIST] = "a list, with - before each entry or inside [ ]",
                                         [YAML_MAP] = "a mapping of key: value pairs"};
    if (node->kind == kind)
        return true;
    if (node->lost_to_comment)
        return loader_fault(loader, node->at,
                            "%s is empty, because # starts a comment; quote it: \"#ff0000\"", what);
    if (node->kind == YAML_EMPTY)
        return loader_fault(loader, node->at, "%s has no value", what);
    bool braces = kind == YAML_TEXT && node->kind == YAML_MAP;
    return loader_fault(loader, node->at, "%s must be %s%s", what, WANTED[kind],
                        braces ? "; quote text that starts with {" : "");
}

const char *read_name(Loader *loader, const YamlNode *node, const char *what) {
    if (!expect_kind(loader, node, YAML_TEXT, what))
        return NULL;
    if (!*node->text)
        loader_fault(loader, node->at, "%s is empty", what);
    else if (has_control_letter(node->text))
        loader_fault(
            loader, node->at,
            "%s holds a control character; a backslash starts an escape inside double quotes, so use /",
            what);
    else
        return loader_format(loader, "%s", node->text);
    return NULL;
}

const YamlNode *overridden(Loader *loader, const char *name, const YamlNode *node) {
    for (Override *override = loader->overrides; override < loader->overrides + loader->override_count;
         override++) {
        if (!override->used && strcmp(override->name, name) == 0) {
            override->used = true;
            node = override->value;
        }
    }
    return node;
}

static const YamlEntry *find_entry(const YamlNode *map, const char *key) {
    for (uint32_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++)
        if (strcmp(usual_spelling(map->entries[i].key->text), key) == 0)
            return &map->entries[i];
    return NULL;
}

const YamlNode *find_value(const YamlNode *map, const char *key) {
    const YamlEntry *entry = find_entry(map, key);
    return entry ? entry->value : NULL;
}

void check_keys(Loader *loader, const YamlNode *map, const char *const *known, const char *what) {
    for (const YamlEntry *entry = map->entries; entry < map->entries + map->count; entry++) {
        const char *key = usual_spelling(entry->key->text);
        size_t place = 0;
        while (known[place] && strcmp(known[place], key) != 0 &&
               !(strcmp(known[place], "x-") == 0 && has_prefix(key, "x-")))
            place++;
        if (!known[place]) {
            Error error;
            error_set(&error, ERROR_INPUT, entry->key->at, "%s has no key '%.80s'", what, entry->key->text);
            if (strstr(key, "\xc2\xa0"))
                error_append(&error, "; pasted text has left a no-break space here, so type a plain space");
            else if (entry->value->kind == YAML_EMPTY && entry > map->entries &&
                     entry[-1].value->kind == YAML_TEXT && entry[-1].value->at.line == entry->key->at.line &&
                     !strchr(key, ':'))
                error_append(&error, "; inside { } a comma ends a value, so quote text that holds one");
            else if (strchr(key, ':'))
                error_append(&error, "; put a space after the colon");
            else
                suggest_from(key, known, &error);
            loader_error(loader, &error);
            continue;
        }
        const YamlEntry *first = has_prefix(key, "x-") ? entry : find_entry(map, key);
        if (first != entry && !entry->merged)
            loader_fault(loader, entry->key->at,
                         "duplicate key '%s', on line %u and line %u; keep one spelling", key,
                         first->key->at.line, entry->key->at.line);
    }
}
