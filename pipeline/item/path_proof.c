/* A path can be read back from either end for as long as each placeholder is followed by a letter that it
 * cannot hold. A sink's paths differ if that recovers what tells items apart; two sinks' paths differ if,
 * read in step, they reach a place where they can share no letter. */
#include "pipeline/item/path_proof.h"

#include "pipeline/base/key_table.h"
#include "pipeline/base/letter_case.h"
#include "pipeline/expr/template.h"

#include <stdlib.h>

typedef struct {
    uint64_t words[4];
} Letters;

typedef struct {
    const Job *job;
    Letters *holds; /* by slot: the letters of any word that the name may hold */
    bool ignores_case;
} Prover;

/* One letter of literal text, or a placeholder. */
typedef struct {
    const Expr *placeholder;
    Letters letters;
} Part;

typedef struct {
    Buffer parts;
    size_t count;
} Pattern;

static void add_letters(Letters *letters, const char *text) {
    for (; *text; text++)
        letters->words[(uint8_t)*text / 64] |= UINT64_C(1) << (uint8_t)*text % 64;
}

static void merge_letters(Letters *letters, Letters more) {
    for (size_t i = 0; i < COUNT_OF(more.words); i++)
        letters->words[i] |= more.words[i];
}

/* A to Z lie 32 below a to z. Any byte beyond ASCII may stand for any other. */
static Letters in_both_cases(Letters letters) {
    const uint64_t capitals = ((UINT64_C(1) << 26) - 1) << 'A' % 64;
    letters.words[1] |= (letters.words[1] & capitals) << 32 | (letters.words[1] >> 32 & capitals);
    letters.words[2] = letters.words[3] = letters.words[2] | letters.words[3] ? UINT64_MAX : 0;
    return letters;
}

static bool share_letter(const Prover *prover, Letters a, Letters b) {
    a = prover->ignores_case ? in_both_cases(a) : a;
    bool shared = false;
    for (size_t i = 0; i < COUNT_OF(a.words); i++)
        shared = shared || (a.words[i] & b.words[i]);
    return shared;
}

/* An empty word would let a neighbour show through, so it counts as holding anything. */
static void add_value(Letters *letters, Value value) {
    const ValueList *list = value_row(value) ? value_row(value) : value_list(value);
    const char *word = value_word(value);
    const TypedNumber *typed = value_typed(value);
    if (typed) {
        add_letters(letters, typed->spelling);
        value = value_as_number(value);
    }
    if ((word && !*word) || (list && !list->count))
        memset(letters, 0xff, sizeof *letters);
    if (word)
        add_letters(letters, word);
    else if (list)
        add_letters(letters, "x");
    else
        add_letters(letters, value_is_whole(value) && value >= 0 ? "0123456789" : "0123456789.-+e");
    for (uint32_t i = 0; list && i < list->count; i++)
        add_value(letters, list->items[i]);
}

static void add_expr(const Prover *prover, Letters *letters, const Expr *expr);

/* Arithmetic gives a list only if an operand holds one, and a list shows by its x. */
static bool has_only_plain_numbers(const Prover *prover, const Expr *expr) {
    Letters operands = {0};
    Letters joiner = {0};
    add_letters(&joiner, "x");
    for (uint32_t i = 0; i < expr->operand_count; i++)
        add_expr(prover, &operands, expr->operands[i]);
    bool may_be_list = expr_is(expr, EXPR_IS_ARITHMETIC) || expr->kind == EXPR_SUM;
    return expr->kind != EXPR_RANGE && !(may_be_list && share_letter(prover, operands, joiner));
}

static void add_expr(const Prover *prover, Letters *letters, const Expr *expr) {
    bool passes_on = expr_is(expr, EXPR_PASSES_ON);
    if (expr->kind == EXPR_FOR || expr->kind == EXPR_OUTER_FOR) {
        memset(letters, 0xff, sizeof *letters); /* the list may be empty */
        return;
    }
    if (expr->kind == EXPR_CONSTANT)
        add_value(letters, expr->constant);
    else if (expr->kind == EXPR_NAME)
        merge_letters(letters, prover->holds[expr->slot]);
    else if (passes_on)
        add_letters(letters, "x");
    else if (expr_is(expr, EXPR_GIVES_NUMBERS) && has_only_plain_numbers(prover, expr))
        add_value(letters, -0.5);
    else
        memset(letters, 0xff, sizeof *letters);
    for (uint32_t i = 0; passes_on && i < expr->operand_count; i++)
        add_expr(prover, letters, expr->operands[i]);
}

static void find_letters(const Prover *prover) {
    const Job *job = prover->job;
    add_value(&prover->holds[SLOT_INDEX], 0);
    for (const Axis *axis = job->matrix.axes; axis < job->matrix.axes + job->matrix.axis_count; axis++) {
        /* A range's first two values and its last show whether any is negative or a fraction. */
        for (uint64_t place = 0; place < (axis->values ? axis->count : MIN(axis->count, 2)); place++)
            add_value(&prover->holds[axis->slot], axis_value(axis, place));
        add_value(&prover->holds[axis->slot], axis_value(axis, axis->count - 1));
    }
    for (const Binding *param = job->params.items; param < job->params.items + job->params.count; param++)
        add_expr(prover, &prover->holds[param->slot], param->expr);
}

static void add_literal(Pattern *pattern, const char *text) {
    for (; *text; text++) {
        Part part = {0};
        add_letters(&part.letters, (const char[]){*text, 0});
        buffer_append(&pattern->parts, &part, sizeof part);
    }
}

static void add_parts(const Prover *prover, Pattern *pattern, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT) {
        add_literal(pattern, value_word(expr->constant));
    } else if (expr->kind == EXPR_PLACEHOLDER && !uses_has(&prover->job->varying, expr->slot)) {
        Buffer text = {0};
        Error ignored;
        if (!placeholder_put(expr, prover->job->fixed_values[expr->slot], &text, &ignored) || text.failed)
            pattern->parts.failed = true;
        add_literal(pattern, buffer_text(&text));
        buffer_free(&text);
    } else if (expr->kind == EXPR_PLACEHOLDER) {
        Part part = {expr, prover->holds[expr->slot]};
        add_letters(&part.letters, expr->width && expr->padding == ' ' ? " " : "");
        add_letters(&part.letters, expr->precision > 0 ? "." : "");
        buffer_append(&pattern->parts, &part, sizeof part);
    }
    for (uint32_t i = 0; i < expr->operand_count; i++)
        add_parts(prover, pattern, expr->operands[i]);
    pattern->count = BUFFER_COUNT(&pattern->parts, Part);
}

static const Part *part_at(const Pattern *pattern, size_t at, bool backwards) {
    return BUFFER_ITEMS(&pattern->parts, Part) + (backwards ? pattern->count - 1 - at : at);
}

static bool has_clear_end(const Prover *prover, const Pattern *pattern, size_t at, bool backwards) {
    const Part *part = part_at(pattern, at, backwards);
    const Expr *placeholder = part->placeholder;
    if (!placeholder || at + 1 == pattern->count)
        return true;
    if (placeholder->slot == SLOT_INDEX && placeholder->precision < 0 &&
        exact_pow(10, placeholder->width) >= (double)prover->job->item_count)
        return true;
    return !share_letter(prover, part->letters, part_at(pattern, at + 1, backwards)->letters);
}

static bool shows_each_value_apart(const Prover *prover, const Axis *axis, const Expr *placeholder) {
    if (!axis->values)
        return axis->range.step == floor(axis->range.step) &&
               fabs(axis->range.start) + fabs(axis->range.step) * (double)axis->count < 1e15 &&
               (placeholder->precision < 0 || exact_pow(10, placeholder->precision) >= axis->range.scale);
    KeyTable seen = {.record_nbytes = sizeof(uint64_t)};
    Buffer text = {0};
    Error ignored;
    bool ok = true;
    for (uint64_t place = 0; ok && place < axis->count; place++) {
        buffer_clear(&text);
        ok = placeholder_put(placeholder, axis->values[place], &text, &ignored) && !text.failed &&
             key_table_put(&seen, (prover->ignores_case ? caseless_key : text_key)(buffer_text(&text))) &&
             BUFFER_COUNT(&seen.records, uint64_t) == place + 1;
    }
    key_table_free(&seen);
    buffer_free(&text);
    return ok;
}

static bool tells_items_apart(const Prover *prover, const Pattern *pattern) {
    const Job *job = prover->job;
    const Expr *recovered[MAX_SLOTS] = {0};
    for (int backwards = 0; backwards < 2; backwards++) {
        for (size_t at = 0; at < pattern->count && has_clear_end(prover, pattern, at, backwards); at++) {
            const Expr *placeholder = part_at(pattern, at, backwards)->placeholder;
            if (placeholder)
                recovered[placeholder->slot] = placeholder;
        }
    }
    if (recovered[SLOT_INDEX])
        return true;
    bool ok = job->count == 1;
    for (const Axis *axis = job->matrix.axes; ok && axis < job->matrix.axes + job->matrix.axis_count; axis++)
        ok = axis->count == 1 ||
             (recovered[axis->slot] && shows_each_value_apart(prover, axis, recovered[axis->slot]));
    return ok;
}

/* Two placeholders stay in step if neither can hold the letter that ends either. */
static bool stay_in_step(const Prover *prover, const Pattern *a, const Pattern *b, size_t at,
                         bool backwards) {
    const Part *a_part = part_at(a, at, backwards);
    const Part *b_part = part_at(b, at, backwards);
    if (!a_part->placeholder || !b_part->placeholder)
        return !a_part->placeholder && !b_part->placeholder;
    Letters inside = a_part->letters;
    merge_letters(&inside, b_part->letters);
    return (at + 1 == a->count || !share_letter(prover, inside, part_at(a, at + 1, backwards)->letters)) &&
           (at + 1 == b->count || !share_letter(prover, inside, part_at(b, at + 1, backwards)->letters));
}

static bool never_meet(const Prover *prover, const Pattern *a, const Pattern *b, bool backwards) {
    size_t at = 0;
    for (; at < a->count && at < b->count; at++) {
        if (!share_letter(prover, part_at(a, at, backwards)->letters, part_at(b, at, backwards)->letters))
            return true;
        if (!stay_in_step(prover, a, b, at, backwards))
            return false;
    }
    const Pattern *longer = a->count > at ? a : b;
    return at < longer->count && !part_at(longer, at, backwards)->placeholder;
}

bool paths_proven_distinct(const Job *job, bool ignores_case) {
    Prover prover = {job, calloc(job->first_let, sizeof(Letters)), ignores_case};
    Pattern *patterns = calloc(job->sink_count, sizeof *patterns);
    bool ok = prover.holds && patterns;
    if (ok)
        find_letters(&prover);
    for (uint32_t i = 0; ok && i < job->sink_count; i++) {
        const Sink *sink = &job->sinks[i];
        add_parts(&prover, &patterns[i], sink->path.expr);
        ok = !patterns[i].parts.failed &&
             (sink->to_stdout || sink->gathers || tells_items_apart(&prover, &patterns[i]));
        for (uint32_t other = 0; ok && other < i; other++)
            ok = never_meet(&prover, &patterns[i], &patterns[other], false) ||
                 never_meet(&prover, &patterns[i], &patterns[other], true);
    }
    for (uint32_t i = 0; patterns && i < job->sink_count; i++)
        buffer_free(&patterns[i].parts);
    free(patterns);
    free(prover.holds);
    return ok;
}
