/* Names that a job defines: params, matrix axes and `let`. */
#include "pipeline/job/slips.h"

bool check_new_name(Loader *loader, const YamlNode *key) {
    const char *name = key->text;
    bool valid = is_name_start(*name);
    for (const char *at = name; *at; at++)
        valid = valid && is_name_letter(*at);
    if (!valid)
        return loader_fault(loader, key->at,
                            "'%.80s' cannot be a name; use letters, digits and _, with no digit first", name);
    check_name_slips(loader, key);
    if (strcmp(name, "index") == 0 || strcmp(name, "i") == 0 || strcmp(name, "shard") == 0)
        return loader_fault(loader, key->at, "'%s' is a built-in name; pick another", name);
    return true;
}

typedef enum { UNSEEN, OPEN, PLACED } Visit;

typedef struct {
    Loader *loader;
    const Bindings *given;
    Bindings ordered;
    uint8_t visits[MAX_SLOTS];
    uint32_t path[MAX_SLOTS];
} Ordering;

static void report_cycle(Ordering *ordering, uint32_t again, uint32_t depth) {
    const Binding *items = ordering->given->items;
    uint32_t start = 0;
    while (ordering->path[start] != again)
        start++;
    Error error;
    error_set(&error, ERROR_INPUT, items[again].at, "these names need each other in a cycle: ");
    for (uint32_t i = start; i < depth; i++)
        error_append(&error, "%s -> ", items[ordering->path[i]].name);
    error_append(&error, "%s", items[again].name);
    if (start + 1 == depth)
        error_append(&error, "; if the word is meant, quote it twice: \"'%s'\"", items[again].name);
    loader_error(ordering->loader, &error);
}

static void place(Ordering *ordering, uint32_t at, uint32_t depth) {
    const Bindings *given = ordering->given;
    if (ordering->visits[at] == OPEN)
        report_cycle(ordering, at, depth);
    if (ordering->visits[at] != UNSEEN)
        return;
    ordering->visits[at] = OPEN;
    ordering->path[depth] = at;
    for (uint32_t other = 0; other < given->count; other++)
        if (uses_has(&given->items[at].uses, given->items[other].slot))
            place(ordering, other, depth + 1);
    ordering->visits[at] = PLACED;
    ordering->ordered.items[ordering->ordered.count++] = given->items[at];
}

void order_bindings(Loader *loader, Bindings *bindings) {
    Ordering ordering = {loader, bindings, {loader_alloc(loader, bindings->count, sizeof(Binding)), 0}};
    for (uint32_t at = 0; ordering.ordered.items && at < bindings->count; at++)
        place(&ordering, at, 0);
    *bindings = ordering.ordered;
}
