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

/* Every lane gets the OR of all. */
VECTOR_FN __m256i merge_lanes(__m256i lanes) {
    lanes = _mm256_or_si256(lanes, _mm256_shuffle_epi32(lanes, 0xb1));
    lanes = _mm256_or_si256(lanes, _mm256_shuffle_epi32(lanes, 0x4e));
    return _mm256_or_si256(lanes, _mm256_permute2x128_si256(lanes, lanes, 1));
}

VECTOR_FN uint32_t first_lane(__m256i lanes) {
    return (uint32_t)_mm256_cvtsi256_si32(lanes);
}

/* A word's masks take as many bytes as it has symbols. */
VECTOR_FN const uint8_t *word_holding(const Masks *masks, size_t at) {
    return (const uint8_t *)masks + (at & ~(size_t)31);
}

VECTOR_FN __m256i window_from(const Masks *masks, size_t at) {
    const uint8_t *word = word_holding(masks, at);
    __m256i shift = _mm256_set1_epi32((int)(at % 32));
    return _mm256_or_si256(
        _mm256_srlv_epi32(load(word), shift),
        _mm256_sllv_epi32(load(word + sizeof(Masks)), _mm256_sub_epi32(_mm256_set1_epi32(32), shift)));
}

VECTOR_FN __m256i trailing_ones(__m256i lanes) {
    return _mm256_andnot_si256(_mm256_add_epi32(lanes, _mm256_set1_epi32(1)), lanes);
}

VECTOR_FN __m256i starts_in_word(const Masks *word, bool text) {
    __m256i low = load(word);
    __m256i high = load(word + 1);
    __m256i run =
        _mm256_and_si256(low, _mm256_or_si256(_mm256_srli_epi32(low, 1), _mm256_slli_epi32(high, 31)));
    if (text)
        return run;
    return _mm256_and_si256(run, _mm256_or_si256(_mm256_srli_epi32(low, 2), _mm256_slli_epi32(high, 30)));
}

VECTOR_FN __m256i fold_pair(__m256i a, __m256i b) {
    return _mm256_or_si256(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

/* Bit p: some candidate has a long enough run from symbol p. Four words' lanes are merged at a time. */
VECTOR_FN void find_run_starts(const Masks *masks, bool text, uint32_t *starts) {
    for (const Masks *end = masks + SEGMENT_WORDS; masks < end; masks += 4, starts += 4) {
        __m256i four = fold_pair(fold_pair(starts_in_word(masks, text), starts_in_word(masks + 2, text)),
                                 fold_pair(starts_in_word(masks + 1, text), starts_in_word(masks + 3, text)));
        _mm_storeu_si128((void *)starts,
                         _mm_or_si128(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1)));
    }
    starts[0] = starts[1] = 0;
}

typedef struct {
    Masks masks[SEGMENT_MASKS];
    uint32_t starts[SEGMENT_WORDS + 2];
} Segment;

VECTOR_FN void prepare_segment(const Symbols *symbols, const uint16_t *distances, uint32_t number, bool text,
                               Segment *segment) {
    int32_t start = (int32_t)(number * SEGMENT_LENGTH);
    if (text || !compare_inner_segment(symbols, distances, start, segment->masks))
        compare_segment(symbols, distances, start, segment->masks);
    find_run_starts(segment->masks, text, segment->starts);
}

/* Moves `at` on to where the next run starts; false if there is none. */
VECTOR_FN bool find_run(const Segment *segment, size_t *at) {
    for (;; *at += 56) {
        uint64_t ahead;
        __builtin_memcpy(&ahead, (const uint8_t *)segment->starts + *at / 8, sizeof ahead);
        ahead >>= *at % 8;
        if (__builtin_expect(ahead != 0, 1)) {
            *at += _tzcnt_u64(ahead);
            return true;
        }
        if (*at + 56 >= SEGMENT_LENGTH)
            return false;
    }
}

/* Goes on a whole word at a time, from the last word border that the run has passed. Returns the run's end.
 */
VECTOR_FN size_t follow_long_run(const Masks *masks, size_t at, __m256i *alive) {
    const uint8_t *word = word_holding(masks, at);
    for (;; word += sizeof(Masks)) {
        __m256i unbroken = _mm256_and_si256(*alive, _mm256_cmpeq_epi32(load(word), _mm256_set1_epi32(-1)));
        if (!lane_bits(unbroken))
            break;
        *alive = unbroken;
    }
    __m256i runs = _mm256_and_si256(*alive, trailing_ones(load(word)));
    __m256i longest = merge_lanes(runs);
    *alive = _mm256_and_si256(*alive, _mm256_cmpeq_epi32(runs, longest));
    return (size_t)(word - (const uint8_t *)masks) + (size_t)_mm_popcnt_u64(first_lane(longest));
}

/* Returns the length of the longest run from `start`. */
VECTOR_FN size_t measure_run(const Segment *segment, size_t start, uint32_t *candidate) {
    __m256i runs = trailing_ones(window_from(segment->masks, start));
    __m256i longest = merge_lanes(runs);
    __m256i alive = _mm256_cmpeq_epi32(runs, longest);
    size_t run = (size_t)_mm_popcnt_u64(first_lane(longest));
    if (run == 32)
        run = follow_long_run(segment->masks, start + 32, &alive) - start;
    *candidate = _tzcnt_u32(lane_bits(alive));
    return run;
}

AVX2_FN uint32_t match_text_avx2(const Symbols *symbols, const uint16_t *distances, uint32_t number,
                                 Sequence *sequences) {
    Segment segment;
    prepare_segment(symbols, distances, number, true, &segment);
    uint32_t count = 0;
    size_t covered = 0;
    for (size_t at = 0; find_run(&segment, &at); covered = at) {
        uint32_t candidate = 0;
        size_t run = measure_run(&segment, at, &candidate);
        sequences[count++] = sequence_make((uint32_t)(at - covered), (uint32_t)run, candidate);
        at += run;
    }
    if (covered < segment_length(symbols, number))
        sequences[count++] = sequence_make(segment_length(symbols, number) - (uint32_t)covered, 0, 0);
    return count;
}

/* Copies eight at a time, and the first eight without asking how many there are. */
VECTOR_FN FlatToken *put_literals(const uint8_t *bytes, size_t count, FlatToken *end) {
    size_t done = 0;
    do {
        _mm_storeu_si128((void *)(end + done),
                         _mm_cvtepu8_epi16(_mm_loadl_epi64((const void *)(bytes + done))));
        done += 8;
    } while (__builtin_expect(done < count, 0));
    return end + count;
}

AVX2_FN FlatToken *match_binary_avx2(const Symbols *symbols, const uint16_t *distances, uint32_t number,
                                     FlatToken *end) {
    Segment segment;
    prepare_segment(symbols, distances, number, false, &segment);
    const uint8_t *bytes = symbols->bytes + (size_t)number * SEGMENT_LENGTH;
    size_t length = segment_length(symbols, number);
    uint8_t padded[SEGMENT_LENGTH + 8];
    if ((number + 1) * SEGMENT_LENGTH + 8 > (uint32_t)symbols->length)
        bytes = __builtin_memcpy(padded, bytes, length); /* nothing may be read past the chunk */
    size_t covered = 0;
    for (size_t at = 0; find_run(&segment, &at); covered = at) {
        uint32_t candidate = 0;
        size_t run = measure_run(&segment, at, &candidate);
        end = put_flat_match(put_literals(bytes + covered, at - covered, end), (uint32_t)run, candidate);
        at += run;
    }
    return put_literals(bytes + covered, length - covered, end);
}
#endif
