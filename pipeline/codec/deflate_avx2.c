#include "pipeline/codec/deflate_avx2.h"

#include "pipeline/base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_FN AVX2_FN KERNEL_FN

VECTOR_FN __m256i load(const void *bytes) {
    return _mm256_loadu_si256(bytes);
}

VECTOR_FN uint32_t lane_bits(__m256i lanes) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

VECTOR_FN uint32_t compare_bytes(const uint8_t *bytes, ptrdiff_t distance) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(bytes), load(bytes - distance)));
}

VECTOR_FN uint32_t compare_text(const uint32_t *symbols, ptrdiff_t distance) {
    uint32_t equal = 0;
    for (int i = 0; i < 32; i += 8)
        equal |= lane_bits(_mm256_cmpeq_epi32(load(symbols + i), load(symbols + i - distance))) << i;
    return equal;
}

VECTOR_FN void compare_segment(const Symbols *symbols, const uint16_t *distances, int32_t start,
                               Masks *masks) {
    int32_t whole_words = MIN((symbols->length - start) / 32, SEGMENT_WORDS);
    const uint8_t *bytes = symbols->bytes + start;
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        int32_t distance = distances[k];
        int32_t word = 0;
        int32_t end = distance ? whole_words : 0;
        for (; word < end && start + 32 * word + symbols->history < distance; word++)
            masks[word].equal[k] = compare_symbols(symbols, start + 32 * word, distance);
        if (symbols->text_symbols)
            for (; word < end; word++)
                masks[word].equal[k] =
                    compare_text(symbols->text_symbols + start + (ptrdiff_t)32 * word, distance);
#pragma GCC unroll 8
        for (; word < end; word++)
            masks[word].equal[k] = compare_bytes(bytes + (ptrdiff_t)32 * word, distance);
        if (distance && word < SEGMENT_WORDS) {
            masks[word].equal[k] = compare_symbols(symbols, start + 32 * word, distance);
            word++;
        }
        for (; word < SEGMENT_MASKS; word++)
            masks[word].equal[k] = 0;
    }
}

/* Most segments are far from the chunk's ends. An unused candidate repeats the first, which wins every tie.
 */
VECTOR_FN bool compare_inner_segment(const Symbols *symbols, const uint16_t *distances, int32_t start,
                                     Masks *masks) {
    if (start + SEGMENT_LENGTH > symbols->length)
        return false;
    const uint8_t *bytes = symbols->bytes + start;
    const uint8_t *partners[CANDIDATE_COUNT];
    UNROLL
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        int32_t distance = distances[k] ? distances[k] : distances[0];
        if (!distance || distance > start + symbols->history)
            return false;
        partners[k] = bytes - distance;
    }
    for (ptrdiff_t at = 0; at < SEGMENT_LENGTH; at += 32, masks++) {
        __m256i own = load(bytes + at);
        volatile uint32_t *equal =
            masks->equal; /* or the compiler builds a vector of them, at twice the cost */
        UNROLL
        for (int k = 0; k < CANDIDATE_COUNT; k++)
            equal[k] = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(own, load(partners[k] + at)));
    }
    *masks = (Masks){{0}};
    return true;
}

VECTOR_FN __m256i starts_in_word(const Masks *word, int shortest) {
    __m256i low = load(word);
    __m256i high = load(word + 1);
    __m256i run = low;
    UNROLL
    for (int ahead = 1; ahead < shortest; ahead++)
        run = _mm256_and_si256(
            run, _mm256_or_si256(_mm256_srli_epi32(low, ahead), _mm256_slli_epi32(high, 32 - ahead)));
    return run;
}

VECTOR_FN __m256i fold_pair(__m256i a, __m256i b) {
    return _mm256_or_si256(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

/* Bit p: some candidate has a long enough run from symbol p. Four words' lanes are merged at a time. */
VECTOR_FN void find_run_starts(const Masks *masks, int shortest, uint32_t *starts) {
    for (const Masks *end = masks + SEGMENT_WORDS; masks < end; masks += 4, starts += 4) {
        __m256i four =
            fold_pair(fold_pair(starts_in_word(masks, shortest), starts_in_word(masks + 2, shortest)),
                      fold_pair(starts_in_word(masks + 1, shortest), starts_in_word(masks + 3, shortest)));
        _mm_storeu_si128((void *)starts,
                         _mm_or_si128(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1)));
    }
    starts[0] = 1; /* ends the search */
    starts[1] = 0;
}

/* A run's end is kept as its complement, ~place, in 16 bits a candidate: the longest run is then the unsigned
 * minimum, which one instruction finds. This gives the place of each lane's lowest bit in that form, from a
 * float's exponent. A lane without one gives a small positive number, which any later end replaces. */
VECTOR_FN __m128i first_mismatches(__m256i mismatches) {
    __m256i lowest = _mm256_and_si256(mismatches, _mm256_sub_epi32(_mm256_setzero_si256(), mismatches));
    __m256i floats = _mm256_castps_si256(_mm256_cvtepi32_ps(lowest));
    __m256i exponents = _mm256_srli_epi32(_mm256_add_epi32(floats, floats), 24);
    return _mm_sub_epi16(_mm_set1_epi16(126), _mm_packs_epi32(_mm256_castsi256_si128(exponents),
                                                              _mm256_extracti128_si256(exponents, 1)));
}

typedef struct {
    Masks masks[SEGMENT_MASKS];
    __m128i later_ends[SEGMENT_WORDS]; /* where a run ends if it outlasts this word, from the word's start */
    uint32_t starts[SEGMENT_WORDS + 2];
} Segment;

VECTOR_FN void find_later_ends(Segment *segment) {
    __m128i ends = _mm_set1_epi16(~0);
#pragma GCC unroll 4
    for (int word = SEGMENT_WORDS - 1; word >= 0; word--) {
        ends = segment->later_ends[word] = _mm_sub_epi16(ends, _mm_set1_epi16(32));
        __m256i mismatches = _mm256_xor_si256(load(&segment->masks[word]), _mm256_set1_epi32(-1));
        ends = _mm_max_epu16(ends, first_mismatches(mismatches));
    }
}

AVX2_FN static void prepare_segment(const Symbols *symbols, const MatchRules *rules, uint32_t number,
                                    Segment *segment) {
    int32_t start = (int32_t)(number * SEGMENT_LENGTH);
    if (symbols->text_symbols || !compare_inner_segment(symbols, rules->distances, start, segment->masks))
        compare_segment(symbols, rules->distances, start, segment->masks);
    if (rules->shortest_run == SHORTEST_BINARY_RUN)
        find_run_starts(segment->masks, SHORTEST_BINARY_RUN, segment->starts);
    else if (rules->shortest_run == SHORTEST_TEXT_RUN)
        find_run_starts(segment->masks, SHORTEST_TEXT_RUN, segment->starts);
    else
        find_run_starts(segment->masks, SHORTEST_FILTERED_RUN, segment->starts);
    find_later_ends(segment);
}

/* Where the next run starts, or SEGMENT_LENGTH. */
VECTOR_FN size_t find_run(const Segment *segment, size_t at) {
    for (;; at += 56) {
        uint64_t ahead;
        __builtin_memcpy(&ahead, (const uint8_t *)segment->starts + at / 8, sizeof ahead);
        ahead >>= at % 8;
        if (__builtin_expect(ahead != 0, 1))
            return at + _tzcnt_u64(ahead);
    }
}

/* Where the longest run from `start` ends. Run lengths are unpredictable, so nothing here branches. */
VECTOR_FN size_t find_run_end(const Segment *segment, size_t start, uint32_t *candidate) {
    size_t word_start = start & ~(size_t)31;
    /* A word's masks take as many bytes as it has symbols, and its ends half as many. */
    __m256i equal = load((const uint8_t *)segment->masks + word_start);
    __m128i later = _mm_load_si128((const void *)((const uint8_t *)segment->later_ends + word_start / 2));
    __m256i ahead = _mm256_set1_epi32((int)(~0U << start % 32));
    __m128i ends = _mm_max_epu16(first_mismatches(_mm256_andnot_si256(equal, ahead)), later);
    uint32_t best = (uint32_t)_mm_cvtsi128_si32(_mm_minpos_epu16(ends));
    *candidate = best >> 16;
    return word_start + (~best & 0xffff);
}

AVX2_FN uint32_t match_segment_avx2(const Symbols *symbols, const MatchRules *rules, uint32_t number,
                                    Sequence *sequences) {
    Segment segment;
    prepare_segment(symbols, rules, number, &segment);
    uint32_t count = 0;
    size_t covered = 0;
    for (size_t start; (start = find_run(&segment, covered)) < SEGMENT_LENGTH;) {
        uint32_t candidate = 0;
        size_t end = find_run_end(&segment, start, &candidate);
        sequences[count++] = sequence_make((uint32_t)(start - covered), (uint32_t)(end - start), candidate);
        covered = end;
    }
    if (covered < segment_length(symbols, number))
        sequences[count++] = sequence_make(segment_length(symbols, number) - (uint32_t)covered, 0, 0);
    return count;
}

enum { LITERAL_STEP = 8 };

VECTOR_FN void widen_literals(const uint8_t *bytes, FlatToken *tokens) {
    _mm_storeu_si128((void *)tokens, _mm_cvtepu8_epi16(_mm_loadl_epi64((const void *)bytes)));
}

/* Copies the first step without asking how many there are. */
VECTOR_FN FlatToken *put_literals(const uint8_t *bytes, size_t count, FlatToken *end) {
    widen_literals(bytes, end);
    for (size_t done = LITERAL_STEP; __builtin_expect(done < count, 0); done += LITERAL_STEP)
        widen_literals(bytes + done, end + done);
    return end + count;
}

/* A walk through one segment of a binary raster. */
typedef struct {
    size_t covered;
    FlatToken *end;
} Walk;

/* False once no run is left. */
VECTOR_FN bool take_run(const Segment *segment, const uint8_t *bytes, Walk *walk) {
    size_t start = find_run(segment, walk->covered);
    if (__builtin_expect(start == SEGMENT_LENGTH, 0))
        return false;
    FlatToken *next = put_literals(bytes + walk->covered, start - walk->covered, walk->end);
    uint32_t candidate = 0;
    walk->covered = find_run_end(segment, start, &candidate);
    walk->end = put_flat_match(next, (uint32_t)(walk->covered - start), candidate);
    return true;
}

VECTOR_FN FlatToken *finish_walk(const Segment *segment, const uint8_t *bytes, size_t length, Walk walk) {
    while (take_run(segment, bytes, &walk)) {
    }
    return put_literals(bytes + walk.covered, length - walk.covered, walk.end);
}

/* Each step of a walk waits for the one before, so two segments are walked side by side. */
VECTOR_FN void match_pair(const Symbols *symbols, const MatchRules *rules, uint32_t number, FlatToken *tokens,
                          uint32_t *token_starts) {
    Segment segments[2];
    prepare_segment(symbols, rules, number, &segments[0]);
    prepare_segment(symbols, rules, number + 1, &segments[1]);
    const uint8_t *bytes = symbols->bytes + (size_t)number * SEGMENT_LENGTH;
    FlatToken waiting[SEGMENT_LENGTH + FLAT_TOKEN_SLACK];
    Walk first = {0, tokens + token_starts[number]};
    Walk second = {0, waiting};
    while (take_run(&segments[0], bytes, &first) && take_run(&segments[1], bytes + SEGMENT_LENGTH, &second)) {
    }
    FlatToken *end = finish_walk(&segments[0], bytes, SEGMENT_LENGTH, first);
    ptrdiff_t count = finish_walk(&segments[1], bytes + SEGMENT_LENGTH, SEGMENT_LENGTH, second) - waiting;
    __builtin_memcpy(end, waiting, (size_t)count * sizeof(FlatToken));
    token_starts[number + 1] = (uint32_t)(end - tokens);
    token_starts[number + 2] = (uint32_t)(end + count - tokens);
}

AVX2_FN void match_binary_avx2(const Symbols *symbols, const MatchRules *rules, FlatToken *tokens,
                               uint32_t *token_starts) {
    uint32_t number = 0;
    for (; (number + 2) * SEGMENT_LENGTH + LITERAL_STEP <= (uint32_t)symbols->length; number += 2)
        match_pair(symbols, rules, number, tokens, token_starts);
    for (; number < segment_count(symbols->length); number++) {
        Segment segment;
        prepare_segment(symbols, rules, number, &segment);
        uint8_t padded[SEGMENT_LENGTH + LITERAL_STEP]; /* nothing may be read past the chunk */
        size_t length = segment_length(symbols, number);
        __builtin_memcpy(padded, symbols->bytes + (size_t)number * SEGMENT_LENGTH, length);
        FlatToken *end = finish_walk(&segment, padded, length, (Walk){0, tokens + token_starts[number]});
        token_starts[number + 1] = (uint32_t)(end - tokens);
    }
}
#endif
