/* The first pass over a binary raster, in x86 vectors. Each step of a walk waits for the one before, so
 * several segments are walked side by side, and a walk that ends takes the next.
 *
 * The file that includes this defines TARGET_FN; `Word`, which has a bit per candidate for as many symbols as
 * it has bytes; NO_MATCH_WORD; and then the functions that are declared below. */
#pragma once

#include "pipeline/codec/deflate_flat.h"

#include <immintrin.h>
#include <string.h>

#define VECTOR_FN TARGET_FN KERNEL_FN

enum {
    WORD_LENGTH = sizeof(Word),
    WORDS = SEGMENT_LENGTH / WORD_LENGTH,
    WALKS = 6,
    LISTS = 16, /* of tokens, which wait until those of the earlier segments are complete */
    LITERAL_STEP = 16,
};

/* A run's end is kept as its complement, ~place, in 16 bits a candidate: the longest run is then the unsigned
 * minimum, which one instruction finds. */
typedef struct {
    _Alignas(WORD_LENGTH) __m128i
        later_ends;  /* where a run ends if it outlasts this word, from the word's start */
    uint64_t starts; /* of the long enough runs, and the segment's end */
} WordFacts;

/* Each table takes a byte per symbol, so a symbol's address among `bytes` leads to the rest, and one bit of
 * it tells the segment's end. The last words end every run. */
typedef struct {
    _Alignas(2 * SEGMENT_LENGTH) uint8_t bytes[SEGMENT_LENGTH + WORD_LENGTH];
    Word words[WORDS + 1];
    WordFacts facts[WORDS + 1];
} Segment;

/* These two fill in `words`, and the first `bytes` too. It has each candidate's distance, and all lie within
 * the chunk. */
VECTOR_FN void compare_inner(const uint8_t *bytes, const ptrdiff_t *distances, Segment *segment);
TARGET_FN static void compare_near_ends(const Symbols *symbols, const uint16_t *distances, int32_t start,
                                        Segment *segment);
VECTOR_FN void find_run_starts(Segment *segment, const MatchRules *rules);
/* Each candidate's first mismatch at or after the one bit of `from`. A lane without one gives a small number,
 * which any later end replaces. */
VECTOR_FN __m128i first_mismatches(const Word *word, uint64_t from);

VECTOR_FN void end_runs_at(Segment *segment, size_t word) {
    memset(segment->bytes + word * WORD_LENGTH, 0, LITERAL_STEP);
    segment->words[word] = NO_MATCH_WORD;
    segment->facts[word] = (WordFacts){.starts = 1};
}

VECTOR_FN void find_facts(Segment *segment, const MatchRules *rules) {
    find_run_starts(segment, rules);
    __m128i ends = _mm_set1_epi16(~0);
#pragma GCC unroll 16
    for (int word = WORDS - 1; word >= 0; word--) {
        ends = segment->facts[word].later_ends = _mm_sub_epi16(ends, _mm_set1_epi16(WORD_LENGTH));
        ends = _mm_max_epu16(ends, first_mismatches(&segment->words[word], 1));
    }
}

VECTOR_FN size_t place_in_word(const uint8_t *at) {
    return (uintptr_t)at % WORD_LENGTH;
}

/* The compiler must not see through this, or it works out each table's address apart. */
VECTOR_FN const uint8_t *word_start_of(const uint8_t *at) {
    const uint8_t *start;
    __asm__("" : "=r"(start) : "0"((uintptr_t)at - place_in_word(at)));
    return start;
}

VECTOR_FN const WordFacts *facts_at(const uint8_t *word_start) {
    return (const void *)(word_start + offsetof(Segment, facts));
}

/* 64 if no run starts in the rest of the word. */
VECTOR_FN size_t count_literals(const uint8_t *word_start, const uint8_t *at) {
    return _tzcnt_u64(facts_at(word_start)->starts >> place_in_word(at));
}

/* Its end, from the word's start, with its candidate from bit 16 up. */
VECTOR_FN uint32_t find_longest_run(const uint8_t *word_start, const uint8_t *at) {
    __m128i ends = first_mismatches((const void *)(word_start + offsetof(Segment, words)),
                                    UINT64_C(1) << place_in_word(at));
    return (uint32_t)_mm_cvtsi128_si32(
               _mm_minpos_epu16(_mm_max_epu16(ends, facts_at(word_start)->later_ends))) ^
           0xffff;
}

typedef struct {
    const uint8_t *at; /* among a segment's bytes */
    FlatToken *end;
} Walk;

/* Some are copied without asking how many there are. Returns the start of the word in which they end. */
VECTOR_FN const uint8_t *take_literals(Walk *walk) {
    for (;;) {
        const uint8_t *word_start = word_start_of(walk->at);
        size_t count = count_literals(word_start, walk->at);
        _mm256_storeu_si256((void *)walk->end, _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)walk->at)));
        if (__builtin_expect(count <= LITERAL_STEP, 1)) {
            *walk = (Walk){walk->at + count, walk->end + count};
            return word_start;
        }
        count = MIN(WORD_LENGTH - place_in_word(walk->at), LITERAL_STEP);
        *walk = (Walk){walk->at + count, walk->end + count};
    }
}

/* Every step ends in a match, which is empty where literals end the segment. Returns the address reached. */
VECTOR_FN uintptr_t take_step(Walk *walk) {
    const uint8_t *word_start = take_literals(walk);
    uint32_t run = find_longest_run(word_start, walk->at);
    walk->end = put_packed_match(walk->end, run - (uint32_t)(walk->at - word_start));
    walk->at = word_start + (uint16_t)run;
    return (uintptr_t)walk->at;
}

/* In a loop over an array, the walks would not stay in registers. */
TARGET_FN __attribute__((noinline)) static void walk_until_one_ends(Walk *walks) {
    _Static_assert(WALKS == 6, "the walks are spelt out");
    Walk a = walks[0];
    Walk b = walks[1];
    Walk c = walks[2];
    Walk d = walks[3];
    Walk e = walks[4];
    Walk f = walks[5];
    while (!((take_step(&a) | take_step(&b) | take_step(&c) | take_step(&d) | take_step(&e) | take_step(&f)) &
             SEGMENT_LENGTH)) {
    }
    walks[0] = a;
    walks[1] = b;
    walks[2] = c;
    walks[3] = d;
    walks[4] = e;
    walks[5] = f;
}

typedef struct {
    FlatToken tokens[SEGMENT_LENGTH + 2 * LITERAL_STEP];
    size_t count;
} TokenList;

#define RESTING UINT32_MAX

typedef struct {
    Segment room[WALKS + 1];
    Segment *segments[WALKS];
    Segment
        *next; /* is compared a turn ahead, since its many small stores are slow to read back as vectors */
    Walk walks[WALKS];
    uint32_t numbers[WALKS]; /* of the walks' segments, or RESTING */
    TokenList lists[LISTS], discarded;
    uint32_t begun_count, done_count, count; /* of segments */
    const Symbols *symbols;
    const MatchRules *rules;
    ptrdiff_t distances[CANDIDATE_COUNT]; /* an unused candidate repeats the first, which wins every tie */
    ptrdiff_t first_inner;                /* from here on every candidate lies within the history */
} Walking;

/* A short segment is filled up with literals. */
TARGET_FN static void compare_next(Walking *walking) {
    const Symbols *symbols = walking->symbols;
    int32_t start = (int32_t)(walking->begun_count * SEGMENT_LENGTH);
    if (start >= walking->first_inner && start + SEGMENT_LENGTH <= symbols->length) {
        compare_inner(symbols->bytes + start, walking->distances, walking->next);
    } else if (start < symbols->length) {
        memset(walking->next->bytes, 0, SEGMENT_LENGTH);
        memcpy(walking->next->bytes, symbols->bytes + start, segment_length(symbols, walking->begun_count));
        compare_near_ends(symbols, walking->rules->distances, start, walking->next);
    }
}

VECTOR_FN bool may_begin_segment(const Walking *walking) {
    return walking->begun_count < MIN(walking->count, walking->done_count + LISTS);
}

/* False for a walk that gets no segment. It stays where it is, and takes empty matches. */
VECTOR_FN bool begin_walk(Walking *walking, size_t place) {
    Segment *last = walking->segments[place];
    if (!may_begin_segment(walking)) {
        end_runs_at(last, 0);
        walking->numbers[place] = RESTING;
        walking->walks[place] = (Walk){last->bytes, walking->discarded.tokens};
        return false;
    }
    Segment *segment = walking->segments[place] = walking->next;
    find_facts(segment, walking->rules);
    walking->walks[place] = (Walk){segment->bytes, walking->lists[walking->begun_count % LISTS].tokens};
    walking->numbers[place] = walking->begun_count++;
    walking->next = last;
    compare_next(walking);
    return true;
}

/* Returns a bit for each walk that has ended. */
VECTOR_FN uint32_t end_walks(Walking *walking) {
    uint32_t ended = 0;
    UNROLL
    for (uint32_t i = 0; i < WALKS; i++)
        ended |= (uint32_t)((uintptr_t)walking->walks[i].at / SEGMENT_LENGTH % 2) << i;
    for (uint32_t left = ended; left; left &= left - 1) {
        const FlatToken *end = walking->walks[lowest_bit(left)].end;
        TokenList *list = &walking->lists[walking->numbers[lowest_bit(left)] % LISTS];
        list->count = (size_t)(end - list->tokens) - (size_t)2 * (end[-2] == FLAT_FIRST_LENGTH);
        walking->numbers[lowest_bit(left)] = RESTING;
    }
    return ended;
}

/* Of the segments before the earliest that is still being walked. Most lists take one copy of a fixed size.
 */
VECTOR_FN void pass_on_lists(Walking *walking, FlatToken *tokens, uint32_t *token_starts) {
    uint32_t end = walking->begun_count;
    for (size_t i = 0; i < WALKS; i++)
        end = MIN(end, walking->numbers[i]);
    for (uint32_t number = walking->done_count; number < end; number++) {
        const TokenList *list = &walking->lists[number % LISTS];
        size_t count = list->count - (SEGMENT_LENGTH - segment_length(walking->symbols, number));
        memcpy(tokens + token_starts[number], list->tokens, MAX(count, FLAT_TOKEN_SLACK) * sizeof *tokens);
        token_starts[number + 1] = token_starts[number] + (uint32_t)count;
    }
    walking->done_count = end;
}

VECTOR_FN void start_walking(Walking *walking, const Symbols *symbols, const MatchRules *rules) {
    walking->symbols = symbols;
    walking->rules = rules;
    walking->first_inner = rules->distances[0] ? 0 : PTRDIFF_MAX;
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        walking->distances[k] = rules->distances[k] ? rules->distances[k] : rules->distances[0];
        walking->first_inner = MAX(walking->first_inner, walking->distances[k] - symbols->history);
    }
    walking->begun_count = walking->done_count = 0;
    walking->count = segment_count(symbols->length);
    for (size_t i = 0; i <= WALKS; i++)
        end_runs_at(&walking->room[i], WORDS);
    for (size_t i = 0; i < WALKS; i++)
        walking->segments[i] = &walking->room[i];
    walking->next = &walking->room[WALKS];
    compare_next(walking);
}

VECTOR_FN void walk_segments(const Symbols *symbols, const MatchRules *rules, FlatToken *tokens,
                             uint32_t *token_starts) {
    Walking walking;
    start_walking(&walking, symbols, rules);
    for (uint32_t resting = (1U << WALKS) - 1; walking.done_count < walking.count;) {
        for (uint32_t left = resting; left; left &= left - 1)
            resting ^= (uint32_t)begin_walk(&walking, lowest_bit(left)) << lowest_bit(left);
        walk_until_one_ends(walking.walks);
        resting |= end_walks(&walking);
        if (!may_begin_segment(&walking))
            pass_on_lists(&walking, tokens, token_starts);
    }
}
