#include "pipeline/expr/draws.h"

#include "pipeline/base/isa.h"

KERNEL_FN void keep_words(DrawBits *bits, size_t row, PhiloxWords words) {
    bits->first[row] = draw_first_bits(words);
    bits->second[row] = draw_second_bits(words);
}

_Static_assert(COLUMN_LENGTH % 32 == 0, "philox_halves may run past the rows in use");

KERNEL_FN void all_bits_body(const Scope *scope, DrawKey key, uint64_t site, DrawBits *bits) {
    size_t length = scope->length;
    uint32_t repetitions[COLUMN_LENGTH];
    uint64_t sites[COLUMN_LENGTH];
    for (size_t row = 0; row < length; row++) {
        repetitions[row] = scope_repetition(scope, row);
        sites[row] = site ^ scope_nesting(scope, row);
    }
    for (size_t row = 0; row < length; row++)
        keep_words(bits, row, philox(draw_counter(key, repetitions[row], sites[row]), key.seed));
}

ISA_CLONES(all_bits, (const Scope *scope, DrawKey key, uint64_t site, DrawBits *bits),
           (scope, key, site, bits))

void draw_bits(const Scope *scope, const Expr *draw, DrawBits *bits) {
    DrawKey key = scope_draw_key(scope, draw);
    PhiloxWords first = draw_counter(key, scope_repetition(scope, 0), draw->site ^ scope_nesting(scope, 0));
    if (scope->length == 1)
        keep_words(bits, 0, philox(first, key.seed));
    else if (scope->repetitions || scope->nestings || draw->kind == EXPR_NORMAL)
        all_bits(scope, key, draw->site, bits);
    else
        philox_halves(first, key.seed, scope->length, bits->first);
}

static bool check_range(const Expr *draw, double start, double stop, Error *error) {
    if (!value_is_whole(start) || !value_is_whole(stop))
        return fail_at(error, draw->at, "randrange needs whole numbers, not %.15g; use // or round()",
                       value_is_whole(start) ? stop : start);
    return stop > start ||
           fail_at(error, draw->at, "randrange has nothing to pick from %.15g up to %.15g", start, stop);
}

/* Fills the rows from `first` up to `end`, which share the draw's arguments `a` and `b`. */
KERNEL_FN bool draw_rows(const Expr *draw, double a, double b, const DrawBits *bits, size_t first, size_t end,
                         Value *column, Error *error) {
    if (draw->kind == EXPR_RANDRANGE) {
        if (!check_range(draw, a, b, error))
            return false;
        uint64_t count = (uint64_t)((int64_t)b - (int64_t)a);
        if (count <= UINT32_MAX)
            for (size_t row = first; row < end; row++)
                column[row] = (double)((int64_t)a + draw_below_few(bits->first[row], (uint32_t)count));
        else
            for (size_t row = first; row < end; row++)
                column[row] = (double)((int64_t)a + (int64_t)draw_below(bits->first[row], count));
        return true;
    }
    if (draw->kind == EXPR_UNIFORM) {
        for (size_t row = first; row < end; row++)
            column[row] = a + (b - a) * draw_fraction(bits->first[row]);
    } else {
        for (size_t row = first; row < end; row++)
            column[row] = a + b * draw_deviations(bits->first[row], bits->second[row]);
    }
    uint64_t faults = 0;
    for (size_t row = first; row < end; row++)
        faults |= bits_of_double(is_finite(column[row]) ? 0.0 : 1.0);
    return !faults || fail_arithmetic(draw, b, error);
}

KERNEL_FN void draw_column_body(const Expr *draw, double b, const DrawBits *restrict bits, size_t length,
                                Value *restrict column, bool *ok, Error *error) {
    *ok = draw_rows(draw, column[0], b, bits, 0, length, column, error);
}

ISA_CLONES(draw_column,
           (const Expr *draw, double b, const DrawBits *bits, size_t length, Value *column, bool *ok,
            Error *error),
           (draw, b, bits, length, column, ok, error))

bool draw_numbers(const Expr *draw, const Scope *scope, bool shared, Value *column, const Value *second,
                  Error *error) {
    DrawBits bits;
    draw_bits(scope, draw, &bits);
    if (shared && scope->length > 1) {
        bool ok = false;
        draw_column(draw, second[0], &bits, scope->length, column, &ok, error);
        return ok;
    }
    for (size_t row = 0; row < scope->length; row++)
        if (!draw_rows(draw, column[row], second[row], &bits, row, row + 1, column, error))
            return false;
    return true;
}

static double weight_at(const ValueList *weights, uint32_t place) {
    Value weight = weights->items[place];
    return value_is_number(weight) ? weight : value_as_number(weight);
}

static bool sum_weights(const Expr *draw, const ValueList *weights, double *total, Error *error) {
    Position at = draw->operands[1]->at;
    *total = 0;
    for (uint32_t i = 0; i < weights->count; i++) {
        if (!(weight_at(weights, i) >= 0))
            return fail_at(error, at, "a weight is a number of 0 or more, not %s",
                           value_summary(weights->items[i]).text);
        *total += weight_at(weights, i);
    }
    return (*total > 0 && is_finite(*total)) ||
           fail_at(error, at, "the weights must add up to a finite number over 0");
}

bool draw_weighted(const Expr *draw, const DrawBits *bits, uint32_t length, Value *column,
                   const Value *weights, Evaluation *run) {
    double total = 0;
    for (uint32_t row = 0; row < length; row++) {
        const ValueList *options = value_list(column[row]);
        const ValueList *shares = value_list(weights[row]);
        if (!options || !shares || options->count != shares->count)
            return fail_at(run->error, draw->at,
                           "choice needs a list and a weight for each item, not %s and %s",
                           value_summary(column[row]).text, value_summary(weights[row]).text);
        bool is_summed = row && shares == value_list(weights[row - 1]);
        if (!evaluation_spend(run, draw, shares->count) ||
            !(is_summed || sum_weights(draw, shares, &total, run->error)))
            return false;
        double target = total * draw_fraction(bits->first[row]);
        uint32_t pick = 0;
        /* The last sum is the total. Stopping there covers a target that was rounded up to it. */
        double sum = weight_at(shares, 0);
        while (sum <= target && sum < total)
            sum += weight_at(shares, ++pick);
        column[row] = options->items[pick];
    }
    return true;
}
