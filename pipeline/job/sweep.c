#include "pipeline/job/sweep.h"

static const Split *split_of(const Job *job, uint64_t index) {
    uint32_t low = 0;
    for (uint32_t high = job->split_count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        *(job->splits[middle].first_item <= index ? &low : &high) = middle;
    }
    return &job->splits[low];
}

static uint64_t combination_of(const Split *split, uint64_t index) {
    return split->first_combination + (index - split->first_item) / split->count;
}

void sweep_locate(const Job *job, uint64_t index, Value *values) {
    const Split *split = split_of(job, index);
    values[SLOT_INDEX] = (double)index;
    values[SLOT_COUNT] = (double)((index - split->first_item) % split->count);
    matrix_combination(&job->matrix, combination_of(split, index), values);
}

/* Part of the output format: see "Draws" in docs/sweeps.md. */
static uint64_t key_of_values(const Job *job, const Uses *axes, const Value *values, Buffer *text) {
    Hasher hasher;
    bool any = false;
    hasher_start(&hasher);
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < job->first_let; slot++) {
        if (!uses_has(axes, slot))
            continue;
        any = true;
        text->size = 0;
        value_put_json(text, values[slot]);
        hasher_add_text(&hasher, job->names[slot]);
        hasher_add_text(&hasher, buffer_text(text));
        if (value_is_sealed(values[slot]))
            value_hash(values[slot], &hasher);
    }
    return any ? hasher_finish_key(&hasher) : 0;
}

const DrawKey *sweep_draw_keys(const Job *job, const Value *values, Arena *arena) {
    DrawKey *keys = ARENA_NEW(arena, DrawKey, job->keying_count);
    Buffer text = {0};
    for (const Keying *keying = job->keyings; keys && keying; keying = keying->earlier)
        if (keying->used)
            keys[keying->place] =
                (DrawKey){job->seed ^ key_of_values(job, &keying->uses, values, &text),
                          uses_has(&keying->uses, SLOT_COUNT) ? (uint32_t)values[SLOT_COUNT] : 0};
    bool failed = text.failed;
    buffer_free(&text);
    return failed ? NULL : keys;
}

bool sweep_outer_axes(const Job *job, const Uses *path_uses, Position at, uint32_t *axis_count,
                      Error *error) {
    Uses uses = *path_uses;
    for (uint32_t i = job->params.count; i-- > 0;)
        if (uses_has(&uses, job->params.items[i].slot))
            uses_merge(&uses, &job->params.items[i].uses);
    if (uses_has(&uses, SLOT_INDEX) || uses_has(&uses, SLOT_DRAWS))
        return fail_at(
            error, at,
            "this file gathers many items, so its path cannot vary with the index or a draw; it may "
            "hold {split} and the outermost matrix names");
    const Axis *skipped = NULL;
    *axis_count = 0;
    for (uint32_t i = 0; i < job->matrix.axis_count; i++) {
        const Axis *axis = &job->matrix.axes[i];
        if (!uses_has(&uses, axis->slot))
            skipped = skipped || axis->count == 1 ? skipped : axis;
        else if (skipped)
            return fail_at(
                error, at,
                "this file gathers items that lie together, so a path with {%s} needs {%s} too, which "
                "comes before it",
                axis->name, skipped->name);
        else
            *axis_count = i + 1;
    }
    return true;
}

ItemRange sweep_items_sharing(const Job *job, uint32_t axis_count, uint64_t index) {
    if (!axis_count)
        return (ItemRange){0, job->item_count};
    const Split *split = split_of(job, index);
    uint64_t first = combination_of(split, index);
    uint64_t count = matrix_span(&job->matrix, axis_count, &first);
    uint64_t first_item = split->first_item + (first - split->first_combination) * split->count;
    return (ItemRange){first_item, first_item + count * split->count};
}
