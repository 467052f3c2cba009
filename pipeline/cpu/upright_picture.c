#include "pipeline/cpu/upright_picture.h"

#include "pipeline/base/isa.h"

/* Up to this reach a tent's weights add up to under 2^11.5, so 8-bit sums fit in 31 bits. */
enum { MAX_REACH = 6 * 256, TAP_HEADER = 2, LANES = 4 };

typedef int32_t FourSums __attribute__((vector_size(16)));
typedef double FourMeans __attribute__((vector_size(32)));

bool upright_picture_suits(const PicturePaint *paint, const Surface *picture) {
    const Transform *map = &paint->to_picture;
    Layout layout = picture->format.layout;
    return !paint->aligned && paint->reach_x && MAX(paint->reach_x, paint->reach_y) <= MAX_REACH &&
           map->m[0][1] == 0 && map->m[1][0] == 0 && map->m[0][0] > 0 && layout.sample == SAMPLE_U8 &&
           !layout.alpha;
}

static Tent tent_of(const PicturePaint *paint, int axis, int32_t at) {
    const double *map = paint->to_picture.m[axis];
    return tent_at(map[axis] * at + map[2], axis ? paint->reach_y : paint->reach_x);
}

bool upright_picture_start(UprightPicture *upright, const PicturePaint *paint, const Surface *picture,
                           Box box, Buffer *scratch) {
    *upright = (UprightPicture){paint, picture, box.left, (2 * paint->reach_x + 255) / 256,
                                tent_of(paint, 0, box.left).first};
    size_t width = (size_t)(box.right - box.left);
    size_t channels = picture->format.layout.channels;
    size_t tap_words = width * (size_t)(TAP_HEADER + upright->tap_count);
    size_t columns =
        (size_t)(tent_of(paint, 0, box.right - 1).first - upright->first_column + upright->tap_count);
    size_t words = tap_words + columns * channels + LANES;
    buffer_clear(scratch);
    upright->taps = buffer_extend(scratch, words * sizeof(uint32_t) + width * channels + LANES);
    if (!upright->taps)
        return false;
    memset(upright->taps, 0, words * sizeof(uint32_t));
    upright->sums = upright->taps + tap_words;
    upright->pixels = (uint8_t *)(upright->taps + words);
    uint32_t *taps = upright->taps;
    for (int32_t x = box.left; x < box.right; x++, taps += TAP_HEADER + upright->tap_count) {
        Tent tent = tent_of(paint, 0, x);
        taps[0] = (uint32_t)(tent.first - upright->first_column);
        for (int32_t tap = 0; tap < tent.count; tap++)
            taps[1] += taps[TAP_HEADER + tap] = tent_weight(&tent, tap);
    }
    return true;
}

/* Sums the columns from `first` up to `end` of `sums`, and returns the weights' total. */
KERNEL_FN uint32_t sum_down(const UprightPicture *upright, int64_t first, int64_t end, int32_t y) {
    const Format format = upright->picture->format;
    ptrdiff_t channels = format.layout.channels;
    bool tiles = upright->paint->tiles;
    Tent tent = tent_of(upright->paint, 1, y);
    uint32_t total = 0;
    memset(upright->sums + first * channels, 0, (size_t)((end - first) * channels) * sizeof(uint32_t));
    for (int32_t tap = 0; tap < tent.count; tap++) {
        const uint8_t *row = surface_row(upright->picture, tent_place(&tent, tap, format.height, tiles));
        uint16_t weight = (uint16_t)tent_weight(&tent, tap);
        total += weight;
        for (int64_t at = first, count = 0; at < end; at += count) {
            int32_t column = picture_place(upright->first_column + at, format.width, tiles);
            count = tiles || column == upright->first_column + at ? MIN(end - at, format.width - column) : 1;
            uint32_t *restrict sums = upright->sums + at * channels;
            const uint8_t *restrict samples = row + column * channels;
            for (ptrdiff_t i = 0; i < count * channels; i++)
                sums[i] += (uint32_t)weight * samples[i];
        }
    }
    return total;
}

/* A pixel's samples are the first lanes of a vector; what the others hold is overwritten or never read. */
KERNEL_FN void make_row(const UprightPicture *upright, int32_t left, int32_t right, int32_t y) {
    ptrdiff_t channels = upright->picture->format.layout.channels;
    ptrdiff_t tap_count = upright->tap_count;
    ptrdiff_t step = TAP_HEADER + tap_count;
    const uint32_t *taps = upright->taps + (left - upright->left) * step;
    const uint32_t *all_sums = upright->sums;
    uint32_t total_down = sum_down(upright, taps[0], taps[(right - 1 - left) * step] + tap_count, y);
    uint8_t *out = upright->pixels;
    for (int32_t x = left; x < right; x++, taps += step, out += channels) {
        FourSums sum = {0};
        for (ptrdiff_t tap = 0; tap < tap_count; tap++) {
            FourSums column;
            memcpy(&column, all_sums + (taps[0] + tap) * channels, sizeof column);
            sum += column * (int32_t)taps[TAP_HEADER + tap];
        }
        double share = 1 / (double)(taps[1] * total_down);
        FourSums mean =
            __builtin_convertvector(__builtin_convertvector(sum, FourMeans) * share + 0.5, FourSums);
        uint8_t pixel[] = {(uint8_t)mean[0], (uint8_t)mean[1], (uint8_t)mean[2], 0};
        memcpy(out, pixel, sizeof pixel);
    }
}

AVX2_FN static void make_row_avx2(const UprightPicture *upright, int32_t left, int32_t right, int32_t y) {
    make_row(upright, left, right, y);
}

const uint8_t *upright_picture_row(const UprightPicture *upright, int32_t left, int32_t right, int32_t y) {
    if (isa_has_avx2())
        make_row_avx2(upright, left, right, y);
    else
        make_row(upright, left, right, y);
    return upright->pixels;
}
