/* Shapes that a level line meets in one chord, perhaps less a hole. On the CPU such a shape works out the
 * chords of many lines at once, in vectors. */
#pragma once

#include "ops/core/pen.h"

enum { LINE_BLOCK = 16, MAX_LINES = 1024, NO_CHORD = -1 };

/* `count` level lines, `step` apart from `top` down, each `limit` long from `origin`. All in 1/256 pixel. */
typedef struct {
    int64_t origin, top;
    int32_t limit, step, count;
} Lines;

/* From 0 to the lines' limit, or NO_CHORD at both ends. They are set in whole blocks of lines, and a vector
 * may reach past the last. */
typedef struct {
    _Alignas(64) int32_t left[MAX_LINES + LINE_BLOCK];
    int32_t right[MAX_LINES + LINE_BLOCK], hole_left[MAX_LINES + LINE_BLOCK],
        hole_right[MAX_LINES + LINE_BLOCK];
} Chords;

/* Says which of the chords were set: none, those of the whole shape, or also those of a hole. */
typedef enum { CHORDS_NONE, CHORDS_CONVEX, CHORDS_HOLED } ChordForm;
typedef ChordForm ChordFinder(const void *args, const Lines *lines, Chords *chords);

/* Defines BODY_finder(), which gives BODY, a ChordFinder that also takes an Isa, as built for this machine.
 */
#define CHORD_FINDERS(body)                                                                                  \
    AVX512_FN static ChordForm body##_avx512(const void *args, const Lines *lines, Chords *chords) {         \
        return body(args, lines, chords, ISA_AVX512);                                                        \
    }                                                                                                        \
    AVX2_FN static ChordForm body##_avx2(const void *args, const Lines *lines, Chords *chords) {             \
        return body(args, lines, chords, ISA_AVX2);                                                          \
    }                                                                                                        \
    static ChordForm body##_portable(const void *args, const Lines *lines, Chords *chords) {                 \
        return body(args, lines, chords, ISA_PORTABLE);                                                      \
    }                                                                                                        \
    static ChordFinder *body##_finder(void) {                                                                \
        return isa_has_avx512() ? body##_avx512 : isa_has_avx2() ? body##_avx2 : body##_portable;            \
    }
