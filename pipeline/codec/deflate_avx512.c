#include "pipeline/codec/deflate_avx512.h"

#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_FN AVX512_FN KERNEL_FN

enum {
    WORDS = SEGMENT_LENGTH / 64,
    GROUP =
        4, /* each step of a walk waits for the one before, so this many segments are walked side by side */
    LITERAL_STEP = 16,
    ANY_OF_THREE = 0xfe, /* as a ternary logic table */
};

/* A run's end is kept as its complement, ~place, in 16 bits a candidate: the longest run is then the unsigned
 * minimum, which one instruction finds. */
typedef struct {
    __m512i mismatches[WORDS + 1]; /* a word per candidate; the last ends every run */
    __m128i later_ends[WORDS + 1]; /* where a run ends if it outlasts this word, from the word's start */
    uint64_t starts[WORDS + 2];    /* of the long enough runs, and the segment's end */
    FlatToken tokens[SEGMENT_LENGTH + 2 * LITERAL_STEP];
} Segment;

VECTOR_FN uint64_t bits_below(ptrdiff_t count) {
    return _bzhi_u64(UINT64_MAX, (unsigned)CLAMP(count, 0, 64));
}

AVX512_FN static void compare_near_ends(const Symbols *symbols, const uint16_t *distances, ptrdiff_t start,
                                        Segment *segment) {
    uint64_t *words = (uint64_t *)segment->mismatches;
    for (ptrdiff_t at = start; at < start + SEGMENT_LENGTH; at += 64) {
        uint64_t inside = bits_below(symbols->length - at);
        __m512i own = _mm512_maskz_loadu_epi8(inside, symbols->bytes + MIN(at, symbols->length));
        for (int k = 0; k < CANDIDATE_COUNT; k++) {
            uint64_t valid = distances[k] ? inside & ~bits_below(distances[k] - symbols->history - at) : 0;
            *words++ =
                valid ? ~_mm512_mask_cmpeq_epi8_mask(
                            valid, own, _mm512_maskz_loadu_epi8(valid, symbols->bytes + at - distances[k]))
                      : UINT64_MAX;
        }
    }
}

VECTOR_FN void compare_inner(const uint8_t *bytes, const ptrdiff_t *distances, Segment *segment) {
    volatile uint64_t *words = (uint64_t *)segment->mismatches; /* or the compiler builds vectors of them */
    for (const uint8_t *end = bytes + SEGMENT_LENGTH; bytes < end; bytes += 64) {
        __m512i own = _mm512_loadu_si512(bytes);
        UNROLL
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            *words++ = _mm512_cmpneq_epi8_mask(own, _mm512_loadu_si512(bytes - distances[k]));
    }
}

/* Bit p of a lane: that candidate has no long enough run from symbol p. */
VECTOR_FN __m512i short_runs(const __m512i *word, bool filtered) {
    _Static_assert(SHORTEST_BINARY_RUN == 3 && SHORTEST_FILTERED_RUN == 6, "the shifts are spelt out");
    __m512i ended = _mm512_ternarylogic_epi64(word[0], _mm512_shrdi_epi64(word[0], word[1], 1),
                                              _mm512_shrdi_epi64(word[0], word[1], 2), ANY_OF_THREE);
    if (!filtered)
        return ended;
    ended = _mm512_ternarylogic_epi64(ended, _mm512_shrdi_epi64(word[0], word[1], 3),
                                      _mm512_shrdi_epi64(word[0], word[1], 4), ANY_OF_THREE);
    return _mm512_or_si512(ended, _mm512_shrdi_epi64(word[0], word[1], 5));
}

VECTOR_FN __m512i fold_two_words(const __m512i *word, bool filtered) {
    __m512i a = short_runs(word, filtered);
    __m512i b = short_runs(word + 1, filtered);
    return _mm512_and_si512(_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b));
}

VECTOR_FN __m512i fold_quarters(__m512i a, __m512i b) {
    return _mm512_and_si512(_mm512_shuffle_i64x2(a, b, _MM_SHUFFLE(2, 0, 2, 0)),
                            _mm512_shuffle_i64x2(a, b, _MM_SHUFFLE(3, 1, 3, 1)));
}

/* Eight words' lanes are merged at a time. */
VECTOR_FN void find_run_starts(Segment *segment, bool filtered, size_t length) {
    for (int first = 0; first < WORDS; first += 8) {
        const __m512i *word = segment->mismatches + first;
        __m512i none = fold_quarters(
            fold_quarters(fold_two_words(word, filtered), fold_two_words(word + 2, filtered)),
            fold_quarters(fold_two_words(word + 4, filtered), fold_two_words(word + 6, filtered)));
        _mm512_storeu_si512(segment->starts + first, _mm512_xor_si512(none, _mm512_set1_epi64(-1)));
    }
    segment->starts[WORDS] = segment->starts[WORDS + 1] = 0;
    segment->starts[length / 64] |= UINT64_C(1) << length % 64;
}

/* A lane without a mismatch gives 0, which any later end replaces. */
VECTOR_FN __m128i first_mismatches(__m512i mismatches) {
    __m512i lowest = _mm512_and_si512(mismatches, _mm512_sub_epi64(_mm512_setzero_si512(), mismatches));
    return _mm_sub_epi16(_mm512_cvtepi64_epi16(_mm512_lzcnt_epi64(lowest)), _mm_set1_epi16(64));
}

VECTOR_FN void find_later_ends(Segment *segment) {
    __m128i ends = _mm_set1_epi16(~0);
    segment->later_ends[WORDS] = _mm_setzero_si128();
    UNROLL
    for (int word = WORDS - 1; word >= 0; word--) {
        ends = segment->later_ends[word] = _mm_sub_epi16(ends, _mm_set1_epi16(64));
        ends = _mm_max_epu16(ends, first_mismatches(segment->mismatches[word]));
    }
}

/* An unused candidate repeats the first, which wins every tie. */
AVX512_FN static void prepare_group(const Symbols *symbols, const MatchRules *rules, ptrdiff_t start,
                                    Segment *group) {
    ptrdiff_t distances[CANDIDATE_COUNT];
    ptrdiff_t farthest = 0;
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        distances[k] = rules->distances[k] ? rules->distances[k] : rules->distances[0];
        farthest = MAX(farthest, distances[k]);
    }
    for (ptrdiff_t i = 0, at = start; i < GROUP; i++, at += SEGMENT_LENGTH) {
        group[i].mismatches[WORDS] = _mm512_set1_epi64(-1);
        if (distances[0] && farthest <= at + symbols->history && at + SEGMENT_LENGTH <= symbols->length)
            compare_inner(symbols->bytes + at, distances, &group[i]);
        else
            compare_near_ends(symbols, rules->distances, at, &group[i]);
    }
    for (ptrdiff_t i = 0, at = start; i < GROUP; i++, at += SEGMENT_LENGTH) {
        find_run_starts(&group[i], rules->shortest_run == SHORTEST_FILTERED_RUN,
                        (size_t)CLAMP(symbols->length - at, 0, SEGMENT_LENGTH));
        find_later_ends(&group[i]);
    }
}

VECTOR_FN void widen_literals(const uint8_t *bytes, FlatToken *tokens) {
    _mm256_storeu_si256((void *)tokens, _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)bytes)));
}

/* A walk that has reached its segment's end takes empty runs, which change nothing. So it can keep step with
 * the others. */
typedef struct {
    size_t covered, run_start;
    FlatToken *end;
    uint32_t best; /* the run's candidate, above the complement of its end in the word */
} Walk;

/* The first step is copied without asking how many there are. */
VECTOR_FN void take_literals(const Segment *segment, const uint8_t *bytes, Walk *walk) {
    size_t at = walk->covered;
    FlatToken *end = walk->end;
    widen_literals(bytes + at, end);
    uint64_t ahead = load_eight((const uint8_t *)segment->starts + at / 8) >> at % 8;
    while (__builtin_expect(!(uint16_t)ahead, 0)) {
        at += LITERAL_STEP;
        end += LITERAL_STEP;
        widen_literals(bytes + at, end);
        ahead = load_eight((const uint8_t *)segment->starts + at / 8) >> at % 8;
    }
    walk->run_start = at + _tzcnt_u64(ahead);
    walk->end = end + _tzcnt_u64(ahead);
}

/* A word's mismatches take as many bytes as it has symbols, and its ends a quarter as many. */
VECTOR_FN void find_longest_run(const Segment *segment, Walk *walk) {
    size_t word_start = walk->run_start & ~(size_t)63;
    __m512i ahead = _mm512_and_si512(_mm512_load_si512((const uint8_t *)segment->mismatches + word_start),
                                     _mm512_set1_epi64((long long)(UINT64_MAX << walk->run_start % 64)));
    __m128i later = _mm_load_si128((const void *)((const uint8_t *)segment->later_ends + word_start / 4));
    walk->best = (uint32_t)_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_max_epu16(first_mismatches(ahead), later)));
}

VECTOR_FN size_t take_run(Walk *walk) {
    walk->covered = (walk->run_start & ~(size_t)63) + (uint16_t)~walk->best;
    size_t run = walk->covered - walk->run_start;
    walk->end = put_flat_match(walk->end, (uint32_t)run, walk->best >> 16) - (run ? 0 : 2);
    return run;
}

/* Gives the end of each segment's tokens. `bytes` can be read for LITERAL_STEP past the group. The compiler
 * would not unroll loops over the walks. */
AVX512_FN static void walk_group(Segment *group, const uint8_t *bytes, FlatToken **ends) {
    Walk a = {.end = group[0].tokens};
    Walk b = {.end = group[1].tokens};
    Walk c = {.end = group[2].tokens};
    Walk d = {.end = group[3].tokens};
    do {
        take_literals(&group[0], bytes, &a);
        take_literals(&group[1], bytes + SEGMENT_LENGTH, &b);
        take_literals(&group[2], bytes + (ptrdiff_t)2 * SEGMENT_LENGTH, &c);
        take_literals(&group[3], bytes + (ptrdiff_t)3 * SEGMENT_LENGTH, &d);
        find_longest_run(&group[0], &a);
        find_longest_run(&group[1], &b);
        find_longest_run(&group[2], &c);
        find_longest_run(&group[3], &d);
    } while (take_run(&a) | take_run(&b) | take_run(&c) | take_run(&d));
    memcpy(ends, (FlatToken *[GROUP]){a.end, b.end, c.end, d.end}, GROUP * sizeof *ends);
}

void match_binary_avx512(const Symbols *symbols, const MatchRules *rules, FlatToken *tokens,
                         uint32_t *token_starts) {
    Segment group[GROUP];
    uint8_t padded[GROUP * SEGMENT_LENGTH + LITERAL_STEP]; /* nothing may be read past the chunk */
    uint32_t segments = segment_count(symbols->length);
    for (uint32_t first = 0; first < segments; first += GROUP) {
        ptrdiff_t start = (ptrdiff_t)first * SEGMENT_LENGTH;
        const uint8_t *bytes = symbols->bytes + start;
        if ((size_t)(symbols->length - start) < sizeof padded)
            bytes = memcpy(padded, bytes, (size_t)(symbols->length - start));
        prepare_group(symbols, rules, start, group);
        FlatToken *ends[GROUP];
        walk_group(group, bytes, ends);
        for (uint32_t i = 0, *starts = token_starts + first; i < MIN(segments - first, GROUP); i++) {
            starts[i + 1] = starts[i] + (uint32_t)(ends[i] - group[i].tokens);
            memcpy(tokens + starts[i], group[i].tokens, (starts[i + 1] - starts[i]) * sizeof(FlatToken));
        }
    }
}
#endif
