#include "pipeline/expr/draws.h"

#include "pipeline/base/isa.h"
#include "pipeline/base/philox.h"

#ifdef __x86_64__
#include <immintrin.h>

/* The state of philox() for four repetitions. Each word has a 64-bit lane, whose upper half is never read. */
typedef struct {
    __m256i a, b, c, d;
} FourCounters;

/* Each round waits for the one before, so two sets of counters go side by side. */
enum { SET_COUNT = 2 };
_Static_assert(COLUMN_LENGTH % (4 * SET_COUNT) == 0, "the last sets may run past the rows in use");

AVX2_FN static inline FourCounters philox_round(FourCounters in, const __m256i *keys) {
    __m256i first = _mm256_mul_epu32(in.a, _mm256_set1_epi64x(PHILOX_FACTOR_A));
    __m256i second = _mm256_mul_epu32(in.c, _mm256_set1_epi64x(PHILOX_FACTOR_C));
    return (FourCounters){
        _mm256_xor_si256(_mm256_shuffle_epi32(second, 0xb1), _mm256_xor_si256(in.b, keys[0])), second,
        _mm256_xor_si256(_mm256_shuffle_epi32(first, 0xb1), _mm256_xor_si256(in.d, keys[1])), first};
}

AVX2_FN static inline void store_pairs(uint64_t *to, __m256i low, __m256i high) {
    _mm256_storeu_si256((void *)to, _mm256_blend_epi32(low, _mm256_slli_epi64(high, 32), 0xaa));
}

AVX2_FN static inline FourCounters start_counters(const Scope *scope, DrawKey key, uint64_t site,
                                                  size_t row) {
    __m256i repetitions =
        scope->repetitions ? _mm256_cvtepu32_epi64(_mm_loadu_si128((const void *)(scope->repetitions + row)))
                           : _mm256_add_epi64(_mm256_set1_epi64x((int64_t)(scope->first_repetition + row)),
                                              _mm256_setr_epi64x(0, 1, 2, 3));
    __m256i nestings = scope->nestings ? _mm256_loadu_si256((const void *)(scope->nestings + row))
                                       : _mm256_set1_epi64x((int64_t)scope->nesting);
    __m256i sites = _mm256_xor_si256(nestings, _mm256_set1_epi64x((int64_t)site));
    return (FourCounters){_mm256_set1_epi64x(key.index), repetitions, sites, _mm256_srli_epi64(sites, 32)};
}

AVX2_FN static void draw_bits_avx2(const Scope *scope, DrawKey key, uint64_t site, DrawBits *bits) {
    __m256i keys[2 * PHILOX_ROUNDS];
    for (size_t pass = 0; pass < PHILOX_ROUNDS; pass++) {
        keys[2 * pass] = _mm256_set1_epi32((int)((uint32_t)key.seed + (uint32_t)pass * PHILOX_STEP_LOW));
        keys[2 * pass + 1] =
            _mm256_set1_epi32((int)((uint32_t)(key.seed >> 32) + (uint32_t)pass * PHILOX_STEP_HIGH));
    }
    for (size_t row = 0, length = scope->length; row < length;) {
        FourCounters sets[SET_COUNT];
#pragma GCC unroll 2
        for (size_t set = 0; set < SET_COUNT; set++)
            sets[set] = start_counters(scope, key, site, row + 4 * set);
#pragma GCC unroll 10
        for (size_t pass = 0; pass < PHILOX_ROUNDS; pass++)
#pragma GCC unroll 2
            for (size_t set = 0; set < SET_COUNT; set++)
                sets[set] = philox_round(sets[set], &keys[2 * pass]);
#pragma GCC unroll 2
        for (size_t set = 0; set < SET_COUNT; set++, row += 4) {
            store_pairs(&bits->first[row], sets[set].a, sets[set].b);
            store_pairs(&bits->second[row], sets[set].c, sets[set].d);
        }
    }
}
#endif

void draw_bits(const Scope *scope, const Expr *draw, DrawBits *bits) {
    DrawKey key = draw->keying ? scope->keys[draw->keying->place] : (DrawKey){scope->seed, scope->index};
#ifdef __x86_64__
    if (scope->length > 2 && isa_has_avx2()) {
        draw_bits_avx2(scope, key, draw->site, bits);
        return;
    }
#endif
    for (uint32_t row = 0; row < scope->length; row++) {
        uint64_t site = draw->site ^ scope_nesting(scope, row);
        PhiloxWords counter = {key.index, scope_repetition(scope, row), (uint32_t)site,
                               (uint32_t)(site >> 32)};
        PhiloxWords words = philox(counter, key.seed);
        bits->first[row] = (uint64_t)words.b << 32 | words.a;
        bits->second[row] = (uint64_t)words.d << 32 | words.c;
    }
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
        UNROLL
        for (size_t row = first; row < end; row++)
            column[row] = (double)((int64_t)a + (int64_t)draw_below(bits->first[row], count));
        return true;
    }
    if (draw->kind == EXPR_UNIFORM) {
        UNROLL
        for (size_t row = first; row < end; row++)
            column[row] = a + (b - a) * draw_fraction(bits->first[row]);
    } else {
        for (size_t row = first; row < end; row++)
            column[row] = a + b * (normal_radius(1 - draw_fraction(bits->first[row])) *
                                   exact_sine(360 * draw_fraction(bits->second[row]), 1));
    }
    uint64_t faults = 0;
    for (size_t row = first; row < end; row++)
        faults |= bits_of_double(is_finite(column[row]) ? 0.0 : 1.0);
    return !faults || fail_arithmetic(draw, b, error);
}

bool draw_numbers(const Expr *draw, const Scope *scope, bool shared, Value *column, const Value *second,
                  Error *error) {
    DrawBits bits;
    draw_bits(scope, draw, &bits);
    if (shared)
        return draw_rows(draw, column[0], second[0], &bits, 0, scope->length, column, error);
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
