#include "pipeline/cpu/turned_picture.h"

#include "pipeline/base/isa.h"

#include <string.h>

/* A weight, an alpha and a sample take 25 bits, so 31 hold the sum along a row of the tent. */
enum { MAX_REACH = 31 * 256, BLOCK = 16 };

#define EACH_PIXEL LANE_LOOP for (int i = 0; i < BLOCK; i++)

/* Reads a word at each of a block's byte offsets. Compilers do not use the gather instructions by themselves.
 */
typedef void Gather(const uint8_t *bytes, const int32_t *places, uint32_t *words);

/* The tents of a block of pixels along one axis. All have `count` taps, of which the last may weigh 0. */
typedef struct {
    int32_t first[BLOCK], start[BLOCK], total[BLOCK];
    int32_t reach, shift, count, side, wrap;
} Tents;

typedef struct {
    double r[BLOCK], g[BLOCK], b[BLOCK], seen[BLOCK];
} Sums;

static int32_t tap_count(int32_t reach) {
    return (2 * reach + 255) / 256;
}

bool turned_picture_suits(const PicturePaint *paint, const Surface *picture) {
    Format format = picture->format;
    return paint->reach_x && MAX(paint->reach_x, paint->reach_y) <= MAX_REACH &&
           format.layout.type == IMAGE_RGB && format.layout.sample == SAMPLE_U8 &&
           surface_nbytes(picture) <= INT32_MAX && tap_count(paint->reach_x) <= format.width &&
           tap_count(paint->reach_y) <= format.height;
}

KERNEL_FN int32_t weight_of(const Tents *tents, int i, int32_t tap) {
    int32_t offset = tents->start[i] + 256 * tap;
    return MAX(tents->reach - MAX(offset, -offset), 0) >> tents->shift;
}

KERNEL_FN int32_t place_of(const Tents *tents, int i, int32_t tap) {
    int32_t place = tents->first[i] + tap;
    place -= place >= tents->side ? tents->wrap : 0;
    return CLAMP(place, 0, tents->side - 1);
}

/* As tent_at does, in doubles, which hold these whole numbers exactly. */
KERNEL_FN void find_tents(Tents *restrict tents, const PicturePaint *paint, int axis, int32_t side,
                          int32_t left, int32_t y) {
    const double *map = paint->to_picture.m[axis];
    int32_t reach = axis ? paint->reach_y : paint->reach_x;
    *tents = (Tents){.reach = reach,
                     .shift = (int32_t)highest_bit((uint32_t)reach) - 8,
                     .count = tap_count(reach),
                     .side = side,
                     .wrap = paint->tiles ? side : 0};
    double wrap = tents->wrap;
    EACH_PIXEL {
        double peak = floor((map[0] * (left + i) + map[1] * y + map[2]) * 256 + 0.5);
        peak = peak > -0x1p50 ? MIN(peak, 0x1p50) : -0x1p50;
        double first = floor((peak - reach) / 256) + 1;
        tents->start[i] = (int32_t)(first * 256 - peak);
        first -= floor(first / side) * wrap;
        tents->first[i] = (int32_t)CLAMP(first, -2.0 * MAX_SIDE, 2.0 * MAX_SIDE);
    }
    for (int32_t tap = 0; tap < tents->count; tap++)
        EACH_PIXEL
    tents->total[i] += weight_of(tents, i, tap);
}

KERNEL_FN void add_tent_row(Sums *restrict sums, const Surface *picture, bool alpha, const Tents *across,
                            const Tents *down, int32_t row_tap, Gather *gather) {
    const uint8_t *pixels = picture->pixels;
    int32_t pitch = (int32_t)picture->pitch;
    int32_t r[BLOCK] = {0};
    int32_t g[BLOCK] = {0};
    int32_t b[BLOCK] = {0};
    int32_t seen[BLOCK] = {0};
    int32_t rows[BLOCK];
    EACH_PIXEL
    rows[i] = place_of(down, i, row_tap) * pitch;
    for (int32_t tap = 0; tap < across->count; tap++) {
        int32_t places[BLOCK];
        uint32_t words[BLOCK];
        EACH_PIXEL
        places[i] = rows[i] + place_of(across, i, tap) * (3 + alpha);
        /* A pixel of three bytes is read with the byte before it, so the first with the one after. */
        int32_t starts[BLOCK];
        EACH_PIXEL starts[i] = alpha ? places[i] : MAX(places[i] - 1, 0);
        gather(pixels, starts, words);
        EACH_PIXEL {
            uint32_t word = alpha || !places[i] ? words[i] : words[i] >> 8;
            int32_t weight = weight_of(across, i, tap) * (alpha ? (int32_t)(word >> 24) : 1);
            r[i] += weight * (int32_t)(word & 255);
            g[i] += weight * (int32_t)(word >> 8 & 255);
            b[i] += weight * (int32_t)(word >> 16 & 255);
            seen[i] += weight;
        }
    }
    EACH_PIXEL {
        double weight = weight_of(down, i, row_tap);
        sums->r[i] += weight * r[i];
        sums->g[i] += weight * g[i];
        sums->b[i] += weight * b[i];
        sums->seen[i] += weight * seen[i];
    }
}

KERNEL_FN void sample_block(const PicturePaint *paint, const Surface *picture, bool alpha, int32_t left,
                            int32_t y, Color *restrict colors, Gather *gather) {
    Tents across;
    Tents down;
    Sums sums = {0};
    find_tents(&across, paint, 0, picture->format.width, left, y);
    find_tents(&down, paint, 1, picture->format.height, left, y);
    for (int32_t tap = 0; tap < down.count; tap++)
        add_tent_row(&sums, picture, alpha, &across, &down, tap, gather);
    EACH_PIXEL {
        double share = 1 / MAX(sums.seen[i], 1.0);
        int32_t seen = weighted_mean(sums.seen[i], 1 / ((double)across.total[i] * down.total[i]));
        colors[i] = (Color){weighted_mean(sums.r[i], share), weighted_mean(sums.g[i], share),
                            weighted_mean(sums.b[i], share), alpha ? seen : MAX_MAXVAL};
    }
}

KERNEL_FN void sample_row(const PicturePaint *paint, const Surface *picture, Box row, Color *colors,
                          Gather *gather) {
    for (int32_t left = row.left; left < row.right; left += BLOCK, colors += BLOCK) {
        if (picture->format.layout.alpha)
            sample_block(paint, picture, true, left, row.top, colors, gather);
        else
            sample_block(paint, picture, false, left, row.top, colors, gather);
    }
}

KERNEL_FN void gather_portable(const uint8_t *bytes, const int32_t *places, uint32_t *words) {
    for (int i = 0; i < BLOCK; i++)
        memcpy(&words[i], bytes + places[i], sizeof words[i]);
}

#ifdef __x86_64__
#include <immintrin.h>

AVX2_FN KERNEL_FN void gather_avx2(const uint8_t *bytes, const int32_t *places, uint32_t *words) {
    for (int i = 0; i < BLOCK; i += 8)
        _mm256_storeu_si256(
            (void *)(words + i),
            _mm256_i32gather_epi32((const void *)bytes, _mm256_loadu_si256((const void *)(places + i)), 1));
}

AVX512_FN KERNEL_FN void gather_avx512(const uint8_t *bytes, const int32_t *places, uint32_t *words) {
    _mm512_storeu_si512(words, _mm512_i32gather_epi32(_mm512_loadu_si512(places), bytes, 1));
}
#else
#define gather_avx2 gather_portable
#define gather_avx512 gather_portable
#endif

AVX2_FN static void sample_row_avx2(const PicturePaint *paint, const Surface *picture, Box row,
                                    Color *colors) {
    sample_row(paint, picture, row, colors, gather_avx2);
}

AVX512_FN static void sample_row_avx512(const PicturePaint *paint, const Surface *picture, Box row,
                                        Color *colors) {
    sample_row(paint, picture, row, colors, gather_avx512);
}

void turned_picture_row(const PicturePaint *paint, const Surface *picture, int32_t left, int32_t right,
                        int32_t y, Color *colors) {
    Box row = {left, y, right, y + 1};
    if (isa_has_avx512())
        sample_row_avx512(paint, picture, row, colors);
    else if (isa_has_avx2())
        sample_row_avx2(paint, picture, row, colors);
    else
        sample_row(paint, picture, row, colors, gather_portable);
}
