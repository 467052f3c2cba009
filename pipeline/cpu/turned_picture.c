/* A tent's row lies side by side in the picture, so it is read four taps at a time, with no gather. The tents
 * themselves are worked out for a block of pixels at once. */
#include "pipeline/cpu/turned_picture.h"

#include "pipeline/base/isa.h"

#include <string.h>

/* A tent that reaches further skips pixels. */
enum {
    MAX_REACH = MAX_TENT_TAPS * 256 - 1,
    MAX_TAPS = 2 * MAX_TENT_TAPS,
    BLOCK = KIND_BLOCK,
    GROUP = 4,
    GROUP_NBYTES = 16
};

bool turned_picture_suits(const PicturePaint *paint, const Surface *picture) {
    return isa_has_avx2() && MAX(paint->reach_x, paint->reach_y) <= MAX_REACH &&
           picture->format.layout.sample == SAMPLE_U8;
}

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_FN AVX2_FN KERNEL_FN
#define EACH_PIXEL LANE_LOOP for (int i = 0; i < BLOCK; i++)

/* The tents of a block of pixels along one axis. All have `count` taps, of which the last may weigh 0. */
typedef struct {
    int32_t first[BLOCK], start[BLOCK], reach[BLOCK], shift[BLOCK];
    double position[BLOCK], total[BLOCK];
    int32_t count;
} Tents;

/* A group of taps is spread over 16-bit lanes as r0 r1 g0 g1 b0 b1 1 1 r2 r3 g2 g3 b2 b3 1 1, and each lane
 * is multiplied by its pixel's alpha. One instruction then weighs and adds two taps of each channel. */
typedef struct {
    __m256i color_places, alpha_places; /* for a byte shuffle */
    __m256i no_alpha;                   /* 1 throughout if the picture has none */
} Spread;

/* Where a pixel's taps lie. */
typedef struct {
    const uint8_t *corner;
    ptrdiff_t pitch, group_step, group_count, row_count;
} Patch;

VECTOR_FN Spread spread_for(Layout layout) {
    const __m256i none = _mm256_set1_epi16(-1);
    __m256i taps = _mm256_setr_epi16(0, 1, 0, 1, 0, 1, 0, 1, 2, 3, 2, 3, 2, 3, 2, 3);
    __m256i firsts = _mm256_or_si256(_mm256_mullo_epi16(taps, _mm256_set1_epi16(layout.channels)),
                                     _mm256_set1_epi16(INT16_MIN));
    __m256i channels = layout.type == IMAGE_RGB
                           ? _mm256_setr_epi16(0, 0, 1, 1, 2, 2, 0, 0, 0, 0, 1, 1, 2, 2, 0, 0)
                           : _mm256_setzero_si256();
    return (Spread){_mm256_blend_epi32(_mm256_add_epi16(firsts, channels), none, 0x88),
                    layout.alpha ? _mm256_add_epi16(firsts, _mm256_set1_epi16((short)(layout.channels - 1)))
                                 : none,
                    _mm256_set1_epi16((short)!layout.alpha)};
}

VECTOR_FN int32_t weight_of(const Tents *tents, int i, int32_t tap) {
    int32_t offset = tents->start[i] + 256 * tap;
    return MAX(tents->reach[i] - MAX(offset, -offset), 0) >> tents->shift[i];
}

VECTOR_FN void set_reach(Tents *tents, int32_t reach) {
    EACH_PIXEL {
        tents->reach[i] = reach;
        tents->shift[i] = (int32_t)highest_bit((uint32_t)reach) - 8;
    }
    tents->count = most_taps(reach);
}

/* As picture_color does. False if a reach is too long, as it is near a horizon. */
VECTOR_FN bool place_tents(Tents *restrict tents, const PicturePaint *paint, int axis, const int32_t *columns,
                           int32_t y) {
    const Transform *map = &paint->to_picture;
    EACH_PIXEL {
        Point at = picture_position(paint, columns[i], y);
        tents->position[i] = axis ? at.y : at.x;
    }
    if (paint->reach_x)
        return true;
    int32_t longest = 0;
    EACH_PIXEL {
        double depth = transform_depth(map, (Point){columns[i], y});
        tents->position[i] /= depth;
        int32_t reach = tents->reach[i] = tent_reach(map, axis, tents->position[i], depth);
        tents->shift[i] =
            (reach >= 512) + (reach >= 1024) + (reach >= 2048) + (reach >= 4096) + (reach >= 8192);
        longest = MAX(longest, reach);
    }
    tents->count = most_taps(longest);
    return longest <= MAX_REACH;
}

/* As tent_at does, in doubles, which hold these whole numbers exactly. */
VECTOR_FN void find_taps(Tents *restrict tents, bool tiles, int32_t side) {
    double firsts[BLOCK];
    EACH_PIXEL {
        double peak = floor(tents->position[i] * 256 + 0.5);
        peak = peak > -0x1p50 ? MIN(peak, 0x1p50) : -0x1p50;
        firsts[i] = floor((peak - tents->reach[i]) / 256) + 1;
        tents->start[i] = (int32_t)(firsts[i] * 256 - peak);
    }
    if (tiles) {
        EACH_PIXEL firsts[i] -= floor(firsts[i] / side) * side;
    }
    int32_t totals[BLOCK] = {0};
    for (int32_t tap = 0; tap < tents->count; tap++) {
        EACH_PIXEL totals[i] += weight_of(tents, i, tap);
    }
    EACH_PIXEL {
        tents->first[i] = (int32_t)CLAMP(firsts[i], -2.0 * MAX_SIDE, 2.0 * MAX_SIDE);
        tents->total[i] = totals[i];
    }
}

/* Copies the taps of a tent that reaches past the picture's edge, or reads too near its last byte. */
VECTOR_FN void copy_taps(const Surface *picture, ptrdiff_t nbytes, bool tiles, int32_t left, int32_t top,
                         const Patch *patch, uint8_t *copy) {
    /* No side is 0, but the analyser cannot tell. */
    int32_t width = MAX(picture->format.width, 1);
    int32_t height = MAX(picture->format.height, 1);
    for (ptrdiff_t group = 0; group < patch->group_count; group++) {
        ptrdiff_t places[GROUP];
        UNROLL
        for (ptrdiff_t tap = 0; tap < GROUP; tap++)
            places[tap] = picture_place(left + group * GROUP + tap, width, tiles) * nbytes;
        for (ptrdiff_t row = 0; row < patch->row_count; row++) {
            const uint8_t *from = surface_row(picture, picture_place(top + row, height, tiles));
            /* Stored whole, as it is loaded whole a moment later. */
            uint32_t words[GROUP] = {0};
            UNROLL
            for (ptrdiff_t tap = 0; tap < GROUP; tap++)
                memcpy((uint8_t *)words + tap * nbytes, from + places[tap], (size_t)nbytes);
            _mm_storeu_si128((void *)(copy + row * patch->pitch + group * patch->group_step),
                             _mm_setr_epi32((int)words[0], (int)words[1], (int)words[2], (int)words[3]));
        }
    }
}

VECTOR_FN __m128i load_group(const Patch *patch, ptrdiff_t row, ptrdiff_t group) {
    return _mm_loadu_si128((const void *)(patch->corner + row * patch->pitch + group * patch->group_step));
}

/* The weighted sums of r, g and b times alpha, and of alpha. Products are made signed by taking 32768 off. */
VECTOR_FN __m256d sum_taps(const Patch *patch, const Spread *spread, const Tents *across, int i,
                           const double *row_weights) {
    const __m256i ones = _mm256_setr_epi32(0, 0, 0, 0x10001, 0, 0, 0, 0x10001);
    __m256i offsets = _mm256_add_epi16(
        _mm256_setr_epi16(0, 256, 0, 256, 0, 256, 0, 256, 512, 768, 512, 768, 512, 768, 512, 768),
        _mm256_set1_epi16((short)across->start[i]));
    __m256d sums = _mm256_setzero_pd();
    UNROLL
    for (ptrdiff_t group = 0; group < patch->group_count; group++) {
        __m256i weights = _mm256_srl_epi16(
            _mm256_subs_epu16(_mm256_set1_epi16((short)across->reach[i]), _mm256_abs_epi16(offsets)),
            _mm_cvtsi32_si128(across->shift[i]));
        offsets = _mm256_add_epi16(offsets, _mm256_set1_epi16(GROUP * 256));
        for (ptrdiff_t row = 0; row < patch->row_count; row++) {
            __m256i bytes = _mm256_broadcastsi128_si256(load_group(patch, row, group));
            __m256i products = _mm256_mullo_epi16(
                _mm256_or_si256(_mm256_shuffle_epi8(bytes, spread->color_places), ones),
                _mm256_or_si256(_mm256_shuffle_epi8(bytes, spread->alpha_places), spread->no_alpha));
            __m256i pairs =
                _mm256_madd_epi16(_mm256_xor_si256(products, _mm256_set1_epi16(INT16_MIN)), weights);
            __m128i four = _mm_add_epi32(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
            sums += _mm256_cvtepi32_pd(four) * row_weights[row * BLOCK];
        }
    }
    return sums;
}

/* The end of tent_mean, with its two divisions in one. */
VECTOR_FN void store_mean(__m256d sums, double total, Color *color) {
    sums += 32768 * total;
    __m256d seen = _mm256_max_pd(_mm256_permute4x64_pd(sums, 0xff), _mm256_set1_pd(1));
    __m256d shares = 1 / _mm256_blend_pd(seen, _mm256_set1_pd(total), 8);
    _mm_storeu_si128((void *)color, _mm256_cvttpd_epi32(sums * shares + 0.5));
}

/* What the pixels of a row share. */
typedef struct {
    const PicturePaint *paint;
    const Surface *picture;
    Spread spread;
    Tents across, down;
} Sampler;

VECTOR_FN void sample_block(const Sampler *sampler, int32_t count, ptrdiff_t nbytes, ptrdiff_t group_count,
                            ptrdiff_t row_count, Color *colors) {
    const Tents *across = &sampler->across;
    const Tents *down = &sampler->down;
    const Surface *picture = sampler->picture;
    const Format format = picture->format;
    const uint8_t *pixels = surface_row(picture, 0);
    ptrdiff_t pitch = picture->pitch;
    double row_weights[MAX_TAPS][BLOCK];
    for (int32_t tap = 0; tap < row_count; tap++) {
        EACH_PIXEL row_weights[tap][i] = weight_of(down, i, tap);
    }
    Patch patch = {.group_step = GROUP * nbytes, .group_count = group_count, .row_count = row_count};
    ptrdiff_t read_nbytes = (patch.group_count - 1) * patch.group_step + GROUP_NBYTES;
    int32_t last_left = (int32_t)floor_div(format.width * nbytes - read_nbytes, nbytes);
    ptrdiff_t corners[BLOCK];
    EACH_PIXEL {
        bool is_inside = (across->first[i] >= 0) & (across->first[i] <= last_left) & (down->first[i] >= 0) &
                         (down->first[i] <= format.height - down->count);
        corners[i] = is_inside ? down->first[i] * pitch + across->first[i] * nbytes : -1;
    }
    __m256d sums[BLOCK];
    for (int i = 0; i < count; i++) {
        uint8_t copy[MAX_TAPS * MAX_TAPS * 4];
        if (corners[i] >= 0) {
            patch.corner = pixels + corners[i];
            patch.pitch = pitch;
        } else {
            patch.corner = copy;
            patch.pitch = read_nbytes;
            copy_taps(picture, nbytes, sampler->paint->tiles, across->first[i], down->first[i], &patch, copy);
        }
        sums[i] = sum_taps(&patch, &sampler->spread, across, i, &row_weights[0][i]);
    }
    /* In a loop of their own, so that the sums need not wait for the divisions. */
    for (int i = 0; i < count; i++)
        store_mean(sums[i], across->total[i] * down->total[i], &colors[i]);
}

/* All BLOCK columns are valid, and the first `count` are wanted. */
VECTOR_FN void sample_columns(Sampler *sampler, const int32_t *columns, int32_t count, int32_t y,
                              Color *colors) {
    const PicturePaint *paint = sampler->paint;
    const Format format = sampler->picture->format;
    if (!place_tents(&sampler->across, paint, 0, columns, y) ||
        !place_tents(&sampler->down, paint, 1, columns, y)) {
        for (int i = 0; i < count; i++)
            colors[i] = picture_color(paint, sampler->picture, format.layout, columns[i], y);
        return;
    }
    find_taps(&sampler->across, paint->tiles, format.width);
    find_taps(&sampler->down, paint->tiles, format.height);
    ptrdiff_t nbytes = format.layout.pixel_nbytes;
    ptrdiff_t groups = (sampler->across.count + GROUP - 1) / GROUP;
    ptrdiff_t rows = sampler->down.count;
    /* The usual cases are compiled apart: RGB, shrunk to no less than two thirds, a half or a quarter. */
    if (nbytes == 4 && groups == 1 && rows == 3)
        sample_block(sampler, count, 4, 1, 3, colors);
    else if (nbytes == 4 && groups == 1 && rows == 4)
        sample_block(sampler, count, 4, 1, 4, colors);
    else if (nbytes == 4 && groups == 2)
        sample_block(sampler, count, 4, 2, rows, colors);
    else if (nbytes == 3 && groups == 1)
        sample_block(sampler, count, 3, 1, rows, colors);
    else
        sample_block(sampler, count, nbytes, groups, rows, colors);
}

/* Lists the columns that need a sum, and returns their count. The others are filled in. */
VECTOR_FN int32_t list_columns(const PicturePaint *paint, const PlainAlphas *alphas, Box row,
                               bool wants_colors, Planes *planes, int32_t *columns) {
    int32_t width = row.right - row.left;
    int32_t count = 0;
    if (!alphas->kinds) {
        for (; count < width; count++)
            columns[count] = row.left + count;
        return count;
    }
    uint8_t kinds[PLANE_LENGTH];
    plain_alphas_row(alphas, paint, row, kinds);
    __m128i needed = _mm_set1_epi8(wants_colors ? HAS_SHOWN_TAP : HAS_SHOWN_TAP | HAS_SEE_THROUGH_TAP);
    for (int32_t first = 0; first < width; first += BLOCK) {
        EACH_PIXEL planes->a[first + i] = kinds[first + i] == HAS_SHOWN_TAP ? 255 : 0;
        for (int channel = 0; wants_colors && channel < 3; channel++)
            memset(planes->channels[channel] + first, 0, BLOCK * sizeof *planes->r);
        __m128i own = _mm_and_si128(_mm_loadu_si128((const void *)(kinds + first)), needed);
        uint32_t listed = _bzhi_u32((uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(own, needed)),
                                    (uint32_t)MIN(width - first, BLOCK));
        for (; listed; listed &= listed - 1)
            columns[count++] = row.left + first + (int32_t)lowest_bit(listed);
    }
    return count;
}

VECTOR_FN void sample_row(const PicturePaint *paint, const Surface *picture, const PlainAlphas *alphas,
                          Box row, bool wants_colors, Planes *planes) {
    int32_t columns[PLANE_LENGTH + BLOCK];
    int32_t count = list_columns(paint, alphas, row, wants_colors, planes, columns);
    EACH_PIXEL columns[count + i] = row.left;
    Sampler sampler;
    sampler.paint = paint;
    sampler.picture = picture;
    sampler.spread = spread_for(picture->format.layout);
    set_reach(&sampler.across, MAX(paint->reach_x, 256));
    set_reach(&sampler.down, MAX(paint->reach_y, 256));
    for (int32_t first = 0; first < count; first += BLOCK) {
        Color colors[BLOCK];
        int32_t length = MIN(BLOCK, count - first);
        sample_columns(&sampler, columns + first, length, row.top, colors);
        for (int i = 0; i < length; i++)
            planes_put(planes, columns[first + i] - row.left, colors[i]);
    }
}

AVX512_FN static void sample_row_avx512(const PicturePaint *paint, const Surface *picture,
                                        const PlainAlphas *alphas, Box row, bool wants_colors,
                                        Planes *planes) {
    sample_row(paint, picture, alphas, row, wants_colors, planes);
}
#endif

AVX2_FN void turned_picture_row(const PicturePaint *paint, const Surface *picture, const PlainAlphas *alphas,
                                Box row, bool wants_colors, Planes *planes) {
#ifdef __x86_64__
    if (isa_has_avx512())
        sample_row_avx512(paint, picture, alphas, row, wants_colors, planes);
    else
        sample_row(paint, picture, alphas, row, wants_colors, planes);
#else
    (void)paint, (void)picture, (void)alphas, (void)row, (void)wants_colors, (void)planes;
#endif
}
