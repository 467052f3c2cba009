#include "pipeline/cpu/turned_picture.h"

#include "pipeline/base/isa.h"

/* A weight, an alpha and a sample take 25 bits, so a lane holds the sum down 64 rows. */
enum { MAX_REACH = 31 * 256, LANES = 8 };

bool turned_picture_suits(const PicturePaint *paint, const Surface *picture) {
    Layout layout = picture->format.layout;
    return isa_has_avx2() && paint->reach_x && MAX(paint->reach_x, paint->reach_y) <= MAX_REACH &&
           layout.type == IMAGE_RGB && layout.sample == SAMPLE_U8;
}

#ifdef __x86_64__
#include <immintrin.h>

/* Reads 32 bytes, and leaves a pixel in each lane. */
AVX2_FN KERNEL_FN __m256i load_pixels(const uint8_t *pixels, bool alpha) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(const void *)pixels);
    if (alpha)
        return bytes;
    __m256i halves = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 1, 2, 0, 3, 4, 5, 0));
    __m128i spread = _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    return _mm256_shuffle_epi8(halves, _mm256_broadcastsi128_si256(spread));
}

/* Two 64-bit lanes in each half, which add up to the products' total. */
AVX2_FN KERNEL_FN __m256i weigh(__m256i sums, __m256i weights) {
    return _mm256_add_epi64(_mm256_mul_epu32(sums, weights),
                            _mm256_mul_epu32(_mm256_srli_epi64(sums, 32), _mm256_srli_epi64(weights, 32)));
}

AVX2_FN KERNEL_FN __m256i add_pairs(__m256i a, __m256i b) {
    return _mm256_add_epi64(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
}

/* The weighted sums of r, g, b and alpha over eight columns, whose first is at `corner`. */
AVX2_FN KERNEL_FN __m256i sum_columns(const uint8_t *corner, ptrdiff_t pitch, bool alpha, const Tent *down,
                                      __m256i weights) {
    const __m256i byte = _mm256_set1_epi32(255);
    __m256i r = _mm256_setzero_si256();
    __m256i g = r;
    __m256i b = r;
    __m256i seen = r;
    for (int32_t tap = 0; tap < down->count; tap++, corner += pitch) {
        __m256i pixels = load_pixels(corner, alpha);
        __m256i weight = _mm256_set1_epi32((int32_t)tent_weight(down, tap));
        if (alpha)
            weight = _mm256_madd_epi16(weight, _mm256_srli_epi32(pixels, 24));
        r = _mm256_add_epi32(r, _mm256_mullo_epi32(weight, _mm256_and_si256(pixels, byte)));
        g = _mm256_add_epi32(
            g, _mm256_mullo_epi32(weight, _mm256_and_si256(_mm256_srli_epi32(pixels, 8), byte)));
        b = _mm256_add_epi32(
            b, _mm256_mullo_epi32(weight, _mm256_and_si256(_mm256_srli_epi32(pixels, 16), byte)));
        seen = _mm256_add_epi32(seen, weight);
    }
    __m256i red_green = add_pairs(weigh(r, weights), weigh(g, weights));
    __m256i blue_seen = add_pairs(weigh(b, weights), weigh(seen, weights));
    return _mm256_add_epi64(_mm256_permute2x128_si256(red_green, blue_seen, 0x20),
                            _mm256_permute2x128_si256(red_green, blue_seen, 0x31));
}

KERNEL_FN uint32_t tent_total(const Tent *tent) {
    uint32_t total = 0;
    for (int32_t tap = 0; tap < tent->count; tap++)
        total += tent_weight(tent, tap);
    return total;
}

/* The tent lies inside the picture, with room for whole vectors from `first_lane` columns left of it. */
AVX2_FN KERNEL_FN Color inner_mean(const Surface *picture, bool alpha, const Tent *across, const Tent *down,
                                   int32_t first_lane) {
    __m256i sums = _mm256_setzero_si256();
    for (int32_t tap = -first_lane; tap < across->count; tap += LANES) {
        __m256i offsets = _mm256_add_epi32(_mm256_set1_epi32(across->start + 256 * tap),
                                           _mm256_setr_epi32(0, 256, 512, 768, 1024, 1280, 1536, 1792));
        __m256i room = _mm256_sub_epi32(_mm256_set1_epi32(across->reach), _mm256_abs_epi32(offsets));
        __m256i weights =
            _mm256_srli_epi32(_mm256_max_epi32(room, _mm256_setzero_si256()), (int)across->shift);
        const uint8_t *corner =
            surface_row(picture, (int32_t)down->first) + (across->first + tap) * (3 + alpha);
        sums = _mm256_add_epi64(sums, sum_columns(corner, picture->pitch, alpha, down, weights));
    }
    if (_mm256_testz_si256(sums, sums))
        return color_with_alpha(color_gray(0), 0);
    /* The sums are below 2^52, so setting the exponent and taking that off again converts them. */
    const __m256d offset = _mm256_set1_pd(0x1p52);
    __m256d reals = _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(sums), offset), offset);
    __m256d totals = _mm256_permute4x64_pd(reals, 0xff);
    if (alpha)
        totals = _mm256_blend_pd(totals, _mm256_set1_pd((double)tent_total(across) * tent_total(down)), 8);
    __m256d means = _mm256_mul_pd(reals, _mm256_div_pd(_mm256_set1_pd(1), totals));
    Color mean;
    _mm_storeu_si128((__m128i *)(void *)&mean,
                     _mm256_cvttpd_epi32(_mm256_add_pd(means, _mm256_set1_pd(0.5))));
    return alpha ? mean : color_with_alpha(mean, MAX_MAXVAL);
}

AVX2_FN KERNEL_FN void sample_row(const PicturePaint *paint, const Surface *picture, bool alpha, int32_t left,
                                  int32_t right, int32_t y, Color *colors) {
    const PicturePaint own = *paint;
    const Surface source = *picture;
    int32_t width = source.format.width - (alpha ? 0 : 3); /* a load of RGB reads past its eighth pixel */
    for (int32_t x = left; x < right; x++) {
        Point at = picture_position(&own, x, y);
        Tent across = tent_at(at.x, own.reach_x);
        Tent down = tent_at(at.y, own.reach_y);
        int64_t lane_count = (across.count + LANES - 1) & -LANES;
        int64_t first_lane = MAX(across.first + lane_count - width, 0);
        bool inside = across.first >= first_lane && across.first + across.count <= width && down.first >= 0 &&
                      down.first + down.count <= source.format.height;
        *colors++ = inside
                        ? inner_mean(&source, alpha, &across, &down, (int32_t)first_lane)
                        : tent_mean(&source, layout_make(IMAGE_RGB, 255, alpha), &across, &down, own.tiles);
    }
}

AVX2_FN void turned_picture_row(const PicturePaint *paint, const Surface *picture, int32_t left,
                                int32_t right, int32_t y, Color *colors) {
    if (picture->format.layout.alpha)
        sample_row(paint, picture, true, left, right, y, colors);
    else
        sample_row(paint, picture, false, left, right, y, colors);
}
#else
void turned_picture_row(const PicturePaint *paint, const Surface *picture, int32_t left, int32_t right,
                        int32_t y, Color *colors) {
    for (int32_t x = left; x < right; x++)
        *colors++ = picture_color(paint, picture, picture->format.layout, x, y);
}
#endif
