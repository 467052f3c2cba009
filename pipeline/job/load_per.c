/* Reads `per`, which says what keys the draws. */
#include "pipeline/job/loader.h"

static void add_name(Loader *loader, const YamlNode *node, Uses *uses) {
    if (!expect_kind(loader, node, YAML_TEXT, "an entry of per"))
        return;
    Compiler names = loader_compiler(loader, "", "per");
    int slot = compiler_find(&names, node->text, strlen(node->text));
    if (slot == SLOT_INDEX || (slot >= 0 && uses_has(&loader->axes, (uint32_t)slot))) {
        uses_add(uses, (uint32_t)slot);
        return;
    }
    if (strcmp(node->text, "count") == 0) {
        uses_add(uses, SLOT_COUNT);
        return;
    }
    const char *known[MAX_SLOTS] = {"count", "index"};
    for (uint32_t axis = FIRST_NAMED_SLOT, count = 2; axis < loader->job->first_let; axis++)
        if (uses_has(&loader->axes, axis))
            known[count++] = loader->names[axis];
    Error error;
    error_set(&error, ERROR_INPUT, node->at, "per takes matrix names, count and index, not %s'%.80s'",
              slot >= 0 ? "the param " : "", node->text);
    suggest_from(node->text, known, &error);
    loader_error(loader, &error);
}

/* NULL where the index alone would key the draws the same way. */
static Keying *keying_of(Loader *loader, Uses uses) {
    Job *job = loader->job;
    if (loader->split_slot)
        uses_add(&uses, loader->split_slot);
    if (uses_has(&uses, SLOT_INDEX) ||
        (uses_has(&uses, SLOT_COUNT) && !uses_overlap(&loader->axes, &loader->axes)))
        return NULL;
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_whole(&hasher, uses_has(&uses, SLOT_COUNT));
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < job->first_let; slot++)
        if (uses_has(&uses, slot))
            hasher_add_text(&hasher, loader->names[slot]);
    uint64_t id = hasher_finish_key(&hasher);
    for (Keying *known = job->keyings; known; known = known->earlier)
        if (known->id == id)
            return known;
    Keying *keying = loader_alloc(loader, 1, sizeof *keying);
    if (keying) {
        *keying = (Keying){job->keyings, uses, id, job->keying_count++, false};
        job->keyings = keying;
    }
    return keying;
}

void start_keying(Loader *loader) {
    Uses uses = loader->axes;
    uses_add(&uses, loader->job->rules->draws_follow_values ? SLOT_COUNT : SLOT_INDEX);
    loader->keying = keying_of(loader, uses);
}

Keying *enter_per(Loader *loader, const YamlNode *map) {
    Keying *outer = loader->keying;
    const YamlNode *node = find_value(map, "per");
    if (!node)
        return outer;
    Uses uses = {0};
    if (node->kind == YAML_TEXT)
        add_name(loader, node, &uses);
    else if (expect_kind(loader, node, YAML_LIST, "per"))
        for (uint32_t i = 0; i < node->count; i++)
            add_name(loader, node->items[i], &uses);
    loader->keying = keying_of(loader, uses);
    return outer;
}
