#include "pipeline/job/matrix.h"

#include "pipeline/base/exact_math.h"
#include "pipeline/base/key_table.h"

#include <stdlib.h>

enum { MAX_EXCLUSION_WORK = 50 * 1000 * 1000 };

/* What is left to choose from one axis on. Only values that an exclusion names get a fork of their own. */
typedef struct Branch {
    uint64_t count;
    const struct Branch *usual;
    const struct Fork *forks; /* in rising order */
    size_t fork_count;
} Branch;

typedef struct Fork {
    uint64_t place;
    const Branch *next;
} Fork;

typedef struct {
    uint64_t key;
    const Branch *branch;
} KnownBranch;

typedef struct {
    const Matrix *matrix;
    const Exclusion *exclusions;
    Arena *arena;
    KeyTable known;
    uint64_t work;
} Builder;

/* The exclusions that the choices so far agree with. */
typedef struct {
    const uint32_t *items;
    size_t count;
} Active;

static const Branch NOTHING = {.count = 0};
static const Branch WHOLE = {.count = 1};

Value axis_value(const Axis *axis, uint64_t place) {
    return axis->values ? axis->values[place] : range_value(&axis->range, place);
}

/* The first place from `from` on that holds the value, or the axis's count. */
static uint64_t axis_find(const Axis *axis, Value value, uint64_t from) {
    if (axis->values) {
        while (from < axis->count && !value_matches(axis->values[from], value))
            from++;
        return from;
    }
    /* As on a listed axis, a word matches no number. */
    value = value_word(value) ? value : value_as_number(value);
    double place = round_half_up((value * axis->range.scale - axis->range.start) / axis->range.step);
    bool inside = place >= (double)from && place < (double)axis->count;
    return inside && axis_value(axis, (uint64_t)place) == value ? (uint64_t)place : axis->count;
}

bool axis_has(const Axis *axis, Value value) {
    return axis_find(axis, value, 0) < axis->count;
}

static const Branch *build(Builder *builder, uint32_t axis_at, Active active);

/* An exclusion, and a place on the axis that it names. */
typedef struct {
    uint64_t place;
    uint32_t exclusion;
} Naming;

static int compare_namings(const void *first, const void *second) {
    const Naming *a = first;
    const Naming *b = second;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->exclusion > b->exclusion) - (a->exclusion < b->exclusion);
}

/* Sorts the exclusions into those that name places on the axis, by place, and those that take any. */
static bool sort_out(Builder *builder, uint32_t axis_at, Active active, Buffer *namings, Buffer *any) {
    const Axis *axis = &builder->matrix->axes[axis_at];
    for (size_t i = 0; i < active.count && builder->work <= MAX_EXCLUSION_WORK; i++) {
        const Exclusion *exclusion = &builder->exclusions[active.items[i]];
        if (!exclusion->named[axis_at]) {
            buffer_append(any, &active.items[i], sizeof(uint32_t));
            continue;
        }
        builder->work += axis->values ? axis->count : 1;
        for (uint64_t place = 0; (place = axis_find(axis, exclusion->values[axis_at], place)) < axis->count;
             place++)
            buffer_append(namings, &(Naming){place, active.items[i]}, sizeof(Naming));
    }
    if (namings->size)
        qsort(namings->bytes, BUFFER_COUNT(namings, Naming), sizeof(Naming), compare_namings);
    return !namings->failed && !any->failed;
}

/* The branch for one value. The two lists are merged in order, so that equal sets are known again. */
static const Branch *follow(Builder *builder, uint32_t axis_at, Active any, const Naming *namings,
                            size_t count) {
    Buffer kept = {0};
    for (size_t a = 0, n = 0; a < any.count || n < count;) {
        bool takes_any = n == count || (a < any.count && any.items[a] < namings[n].exclusion);
        buffer_append(&kept, takes_any ? &any.items[a++] : &namings[n++].exclusion, sizeof(uint32_t));
    }
    Active next = {BUFFER_ITEMS(&kept, uint32_t), BUFFER_COUNT(&kept, uint32_t)};
    const Branch *branch = kept.failed ? NULL : build(builder, axis_at + 1, next);
    buffer_free(&kept);
    return branch;
}

static uint64_t add_product(uint64_t sum, uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) || __builtin_add_overflow(sum, product, &sum) ? UINT64_MAX
                                                                                                : sum;
}

static const Branch *split(Builder *builder, uint32_t axis_at, Active active) {
    const Axis *axis = &builder->matrix->axes[axis_at];
    Buffer named = {0};
    Buffer unnamed = {0};
    Buffer forks = {0};
    bool ok = sort_out(builder, axis_at, active, &named, &unnamed);
    Active any = {BUFFER_ITEMS(&unnamed, uint32_t), BUFFER_COUNT(&unnamed, uint32_t)};
    const Naming *namings = BUFFER_ITEMS(&named, Naming);
    Branch branch = {.usual = ok ? follow(builder, axis_at, any, NULL, 0) : NULL};
    ok = branch.usual != NULL;
    for (size_t first = 0, end = 0; ok && first < BUFFER_COUNT(&named, Naming); first = end) {
        while (end < BUFFER_COUNT(&named, Naming) && namings[end].place == namings[first].place)
            end++;
        Fork fork = {namings[first].place, follow(builder, axis_at, any, namings + first, end - first)};
        buffer_append(&forks, &fork, sizeof fork);
        ok = fork.next && !forks.failed;
        branch.count = ok ? add_product(branch.count, fork.next->count, 1) : 0;
    }
    branch.fork_count = BUFFER_COUNT(&forks, Fork);
    branch.forks = ok ? arena_copy(builder->arena, forks.bytes, forks.size) : NULL;
    buffer_free(&forks);
    buffer_free(&unnamed);
    buffer_free(&named);
    if (!branch.forks)
        return NULL;
    branch.count = add_product(branch.count, branch.usual->count, axis->count - branch.fork_count);
    return arena_copy(builder->arena, &branch, sizeof branch);
}

/* NULL when memory or the allowance of work runs out. */
static const Branch *build(Builder *builder, uint32_t axis_at, Active active) {
    builder->work += 200 + 10 * active.count;
    if (builder->work > MAX_EXCLUSION_WORK)
        return NULL;
    if (axis_at == builder->matrix->axis_count)
        return active.count ? &NOTHING : &WHOLE;
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add_whole(&hasher, axis_at);
    hasher_add(&hasher, active.items, active.count * sizeof(uint32_t));
    uint64_t key = hasher_finish_key(&hasher);
    KnownBranch *known = key_table_find(&builder->known, key);
    if (known)
        return known->branch;
    const Branch *branch = split(builder, axis_at, active);
    known = branch ? key_table_put(&builder->known, key) : NULL;
    return known ? known->branch = branch : NULL;
}

bool matrix_number(Matrix *matrix, const Exclusion *exclusions, size_t exclusion_count, Arena *arena,
                   Position at, Error *error) {
    Builder builder = {matrix, exclusions, arena, {.record_nbytes = sizeof(KnownBranch)}, 0};
    uint32_t *all = ARENA_NEW(arena, uint32_t, exclusion_count);
    for (uint32_t i = 0; all && i < exclusion_count; i++)
        all[i] = i;
    matrix->root = all ? build(&builder, 0, (Active){all, exclusion_count}) : NULL;
    key_table_free(&builder.known);
    if (builder.work > MAX_EXCLUSION_WORK)
        return fail_at(error, at,
                       "exclude is over the limit of %d steps, as it splits the matrix too many ways; use "
                       "fewer entries, or several jobs",
                       MAX_EXCLUSION_WORK);
    if (!matrix->root)
        return fail_memory(error);
    matrix->count = matrix->root->count;
    return true;
}

/* Finds the place on the axis that holds combination `number`, which becomes the number within it. */
static const Branch *descend(const Branch *branch, uint64_t *number, uint64_t *place) {
    uint64_t usual_count = branch->usual->count;
    *place = 0;
    for (const Fork *fork = branch->forks; fork < branch->forks + branch->fork_count; fork++) {
        uint64_t before = (fork->place - *place) * usual_count;
        if (*number < before)
            break;
        *number -= before;
        *place = fork->place;
        if (*number < fork->next->count)
            return fork->next;
        *number -= fork->next->count;
        ++*place;
    }
    *place += *number / usual_count;
    *number %= usual_count;
    return branch->usual;
}

uint64_t matrix_span(const Matrix *matrix, uint32_t axis_count, uint64_t *number) {
    const Branch *branch = matrix->root;
    uint64_t within = *number;
    for (uint64_t place = 0; axis_count > 0; axis_count--)
        branch = descend(branch, &within, &place);
    *number -= within;
    return branch->count;
}

void matrix_combination(const Matrix *matrix, uint64_t number, Value *values) {
    const Branch *branch = matrix->root;
    for (const Axis *axis = matrix->axes; axis < matrix->axes + matrix->axis_count; axis++) {
        uint64_t place = 0;
        branch = descend(branch, &number, &place);
        values[axis->slot] = axis_value(axis, place);
    }
}
