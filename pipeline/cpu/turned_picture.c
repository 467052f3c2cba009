/* A tent's row lies side by side in the picture, so it is read four taps at a time, with no gather. The tents
 * themselves are worked out for a block of pixels at once. */
#include "pipeline/cpu/turned_picture.h"

#include "pipeline/base/isa.h"

#include <string.h>

/* A tent that reaches further skips pixels. */
enum {
    MAX_REACH = MAX_TENT_TAPS * 256 - 1,
    MAX_TAPS = 2 * MAX_TENT_TAPS,
    BLOCK = 16,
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
    __m128i alpha_bytes;
} Spread;

/* Where a pixel's taps lie. */
typedef struct {
    const uint8_t *corner;
    ptrdiff_t pitch, group_step, group_count, row_count;
} Patch;

static int32_t tap_count(int32_t reach) {
    return (2 * reach + 255) / 256;
}

VECTOR_FN Spread spread_for(Layout layout) {
    const __m256i none = _mm256_set1_epi16(-1);
    __m256i taps = _mm256_setr_epi16(0, 1, 0, 1, 0, 1, 0, 1, 2, 3, 2, 3, 2, 3, 2, 3);
    __m256i firsts = _mm256_or_si256(_mm256_mullo_epi16(taps, _mm256_set1_epi16(layout.channels)),
                                     _mm256_set1_epi16(INT16_MIN));
    __m256i channels = layout.type == IMAGE_RGB
                           ? _mm256_setr_epi16(0, 0, 1, 1, 2, 2, 0, 0, 0, 0, 1, 1, 2, 2, 0, 0)
                           : _mm256_setzero_si256();
    return (Spread){
        _mm256_blend_epi32(_mm256_add_epi16(firsts, channels), none, 0x88),
        layout.alpha ? _mm256_add_epi16(firsts, _mm256_set1_epi16((short)(layout.channels - 1))) : none,
        _mm256_set1_epi16((short)!layout.alpha),
        layout.channels == 4 ? _mm_set1_epi32(~0xffffff) : _mm_set_epi64x(0, ~0x00ff00ff00ff00ff)};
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
    tents->count = tap_count(reach);
}

/* As picture_color does. False if a reach is too long, as it is near a horizon. */
VECTOR_FN bool place_tents(Tents *restrict tents, const PicturePaint *paint, int axis, int32_t left,
                           int32_t y) {
    const Transform *map = &paint->to_picture;
    EACH_PIXEL {
        Point at = picture_position(paint, left + i, y);
        tents->position[i] = axis ? at.y : at.x;
    }
    if (paint->reach_x)
        return true;
    int32_t longest = 0;
    EACH_PIXEL {
        double depth = transform_depth(map, (Point){left + i, y});
        tents->position[i] /= depth;
        int32_t reach = tents->reach[i] = tent_reach(map, axis, tents->position[i], depth);
        tents->shift[i] =
            (reach >= 512) + (reach >= 1024) + (reach >= 2048) + (reach >= 4096) + (reach >= 8192);
        longest = MAX(longest, reach);
    }
    tents->count = tap_count(longest);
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

VECTOR_FN bool all_alphas_are(const Patch *patch, const Spread *spread, uint8_t alpha) {
    __m128i wanted = _mm_set1_epi8((char)alpha);
    __m128i differences = _mm_setzero_si128();
    for (ptrdiff_t row = 0; row < patch->row_count; row++)
        for (ptrdiff_t group = 0; group < patch->group_count; group++)
            differences = _mm_or_si128(differences, _mm_xor_si128(load_group(patch, row, group), wanted));
    return _mm_testz_si128(differences, spread->alpha_bytes);
}

/* The weighted sums of r, g and b times alpha, and of alpha. Products are made signed by taking 32768 off. */
VECTOR_FN __m256d sum_taps(const Patch *patch, const Spread *spread, const Tents *across, int i,
                           const double *row_weights) {
    const __m256i ones = _mm256_setr_epi32(0, 0, 0, 0x10001, 0, 0, 0, 0x10001);
    __m256i offsets = _mm256_add_epi16(
        _mm256_setr_epi16(0, 256, 0, 256, 0, 256, 0, 256, 512, 768, 512, 768, 512, 768, 512, 768),
        _mm256_set1_epi16((short)across->start[i]));
    __m256d sums = _mm256_setzero_pd();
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

VECTOR_FN void sample_block(const PicturePaint *paint, const Surface *picture, const Spread *spread,
                            const Tents *across, const Tents *down, int32_t count, ptrdiff_t nbytes,
                            ptrdiff_t group_count, bool wants_colors, Color *colors) {
    const Format format = picture->format;
    const uint8_t *pixels = surface_row(picture, 0);
    ptrdiff_t pitch = picture->pitch;
    bool has_alpha = nbytes % 2 == 0;
    double row_weights[MAX_TAPS][BLOCK];
    for (int32_t tap = 0; tap < down->count; tap++) {
        EACH_PIXEL row_weights[tap][i] = weight_of(down, i, tap);
    }
    Patch patch = {.group_step = GROUP * nbytes, .group_count = group_count, .row_count = down->count};
    ptrdiff_t read_nbytes = (patch.group_count - 1) * patch.group_step + GROUP_NBYTES;
    __m256d sums[BLOCK];
    uint32_t summed = 0;
    for (int i = 0; i < count; i++) {
        uint8_t copy[MAX_TAPS * MAX_TAPS * 4];
        int32_t left = across->first[i];
        int32_t top = down->first[i];
        if (left >= 0 && top >= 0 && left * nbytes + read_nbytes <= format.width * nbytes &&
            top + down->count <= format.height) {
            patch.corner = pixels + top * pitch + left * nbytes;
            patch.pitch = pitch;
        } else {
            patch.corner = copy;
            patch.pitch = read_nbytes;
            copy_taps(picture, nbytes, paint->tiles, left, top, &patch, copy);
        }
        /* Most of a cut-out is either clear or solid. */
        uint8_t alpha = patch.corner[nbytes - 1];
        if (has_alpha && !(alpha && wants_colors) && all_alphas_are(&patch, spread, alpha)) {
            colors[i] = (Color){.a = alpha};
            continue;
        }
        sums[i] = sum_taps(&patch, spread, across, i, &row_weights[0][i]);
        summed |= 1U << i;
    }
    /* In a loop of their own, so that the sums need not wait for the divisions. */
    for (; summed; summed &= summed - 1) {
        uint32_t i = lowest_bit(summed);
        store_mean(sums[i], across->total[i] * down->total[i], &colors[i]);
    }
}
#endif

AVX2_FN void turned_picture_row(const PicturePaint *paint, const Surface *picture, Box row, bool wants_colors,
                                Planes *planes) {
#ifdef __x86_64__
    Spread spread = spread_for(picture->format.layout);
    ptrdiff_t nbytes = picture->format.layout.pixel_nbytes;
    Tents across;
    Tents down;
    set_reach(&across, MAX(paint->reach_x, 256));
    set_reach(&down, MAX(paint->reach_y, 256));
    for (int32_t left = row.left; left < row.right; left += BLOCK) {
        Color colors[BLOCK] = {0};
        int32_t count = MIN(BLOCK, row.right - left);
        if (!place_tents(&across, paint, 0, left, row.top) || !place_tents(&down, paint, 1, left, row.top)) {
            for (int32_t x = left; x < left + count; x++)
                planes_put(planes, x - row.left,
                           picture_color(paint, picture, picture->format.layout, x, row.top));
            continue;
        }
        find_taps(&across, paint->tiles, picture->format.width);
        find_taps(&down, paint->tiles, picture->format.height);
        ptrdiff_t groups = (across.count + GROUP - 1) / GROUP;
        /* The usual cases are compiled apart: RGB, shrunk to no less than a half or a quarter. */
        if (nbytes == 4 && groups == 1)
            sample_block(paint, picture, &spread, &across, &down, count, 4, 1, wants_colors, colors);
        else if (nbytes == 4 && groups == 2)
            sample_block(paint, picture, &spread, &across, &down, count, 4, 2, wants_colors, colors);
        else if (nbytes == 3 && groups == 1)
            sample_block(paint, picture, &spread, &across, &down, count, 3, 1, wants_colors, colors);
        else
            sample_block(paint, picture, &spread, &across, &down, count, nbytes, groups, wants_colors,
                         colors);
        EACH_PIXEL planes_put(planes, left - row.left + i, colors[i]);
    }
#else
    (void)paint, (void)picture, (void)row, (void)wants_colors, (void)planes;
#endif
}
