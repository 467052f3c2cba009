/* YUV4MPEG2: a header line, and then each frame as planes of Y', Cb and Cr by BT.709. */
#include "pipeline/base/isa.h"
#include "pipeline/base/text.h"
#include "pipeline/codec/format_spec.h"

#include <stdlib.h>

#define FRAME_LINE "FRAME\n"

enum { FPS, CHROMA, RANGE };
enum { CHROMA_420, CHROMA_444, CHROMA_MONO };
enum { RED_WEIGHT = 2126, GREEN_WEIGHT = 7152, BLUE_WEIGHT = 722, WHITE_WEIGHT = 10000 };
enum { SPAN = 512, MAX_RATE_TERM = 1 << 30 };

static const FieldSpec FIELDS[] = {
    [FPS] = {"fps", FIELD_NUMBER, "For .y4m: frames a second, as 25 or 30000 / 1001.", 0.001, 1e6, "25"},
    [CHROMA] = {"chroma", FIELD_CHOICE, "For .y4m: how much colour is kept.", .fallback = "420",
                CHOICES("420", "444", "mono")},
    [RANGE] = {"range", FIELD_CHOICE, "For .y4m: black and white are 16 and 235 at 8 bits, or 0 and 255.",
               .fallback = "limited", CHOICES("limited", "full")},
    {0},
};

/* The least depth that holds the maxval, of those that have a name. */
static int depth_of(FileFormat file, Layout layout) {
    int depth = 8;
    while (layout.maxval >> depth || (depth == 14 && file.options[CHROMA] == CHROMA_MONO))
        depth += depth < 10 ? 1 : 2;
    return depth;
}

/* The first convergent of its continued fraction that is the rate, but for rounding. */
static void put_rate(double fps, Buffer *out) {
    double above[] = {1, floor(fps)};
    double below[] = {0, 1};
    for (double rest = fps; fabs(above[1] / below[1] - fps) > fps * 1e-14;) {
        rest = 1 / (rest - floor(rest));
        double next[] = {floor(rest) * above[1] + above[0], floor(rest) * below[1] + below[0]};
        if (next[0] > MAX_RATE_TERM || next[1] > MAX_RATE_TERM)
            break;
        above[0] = above[1];
        below[0] = below[1];
        above[1] = next[0];
        below[1] = next[1];
    }
    buffer_printf(out, " F%d:%d", (int)above[1], (int)below[1]);
}

static void put_header(FileFormat file, Format image, const Raster *raster, Buffer *out) {
    (void)raster;
    int chroma = (int)file.options[CHROMA];
    int depth = depth_of(file, image.layout);
    buffer_printf(out, "YUV4MPEG2 W%d H%d", image.width, image.height);
    put_rate(file.options[FPS], out);
    buffer_printf(out, " Ip A1:1 C%s", FIELDS[CHROMA].choices[chroma]);
    if (depth > 8)
        buffer_printf(out, chroma == CHROMA_MONO ? "%d" : "p%d", depth);
    else if (chroma == CHROMA_420)
        buffer_puts(out, "jpeg"); /* chroma lies in the middle of its four pixels */
    buffer_printf(out, " XCOLORRANGE=%s\n", file.options[RANGE] != 0 ? "FULL" : "LIMITED");
}

static size_t chroma_side(int chroma, size_t side) {
    return chroma == CHROMA_MONO ? 0 : (side + (chroma == CHROMA_420)) >> (chroma == CHROMA_420);
}

static size_t planes_nbytes(size_t width, size_t height, int chroma, bool wide) {
    return (width * height + 2 * chroma_side(chroma, width) * chroma_side(chroma, height)) << wide;
}

static size_t frame_nbytes(FileFormat file, Format image) {
    return strlen(FRAME_LINE) + planes_nbytes((size_t)image.width, (size_t)image.height,
                                              (int)file.options[CHROMA], depth_of(file, image.layout) > 8);
}

static size_t stored_frame_nbytes(const char *header) {
    const char *fields[] = {strstr(header, " W"), strstr(header, " H"), strstr(header, " C")};
    uint64_t width = 0;
    uint64_t height = 0;
    if (!fields[0] || !fields[1] || !fields[2] || !parse_whole(fields[0] + 2, &width) ||
        !parse_whole(fields[1] + 2, &height) || width > MAX_SIDE || height > MAX_SIDE)
        return 0;
    int chroma = CHROMA_420;
    while (chroma < CHROMA_MONO && !has_prefix(fields[2] + 2, FIELDS[CHROMA].choices[chroma]))
        chroma++;
    bool wide = strcspn(fields[2] + 2, " ") > 4 && !has_prefix(fields[2] + 2, "420jpeg");
    return strlen(FRAME_LINE) + planes_nbytes(width, height, chroma, wide);
}

/* A code value is offset + scale x sum / divisor, rounded half up, for a whole `sum`. Twice its numerator is
 * a whole number, so half a unit more moves no value across a border, and keeps it further from one than a
 * double's rounding can reach. */
typedef struct {
    double factor, bias, most;
} Quantizer;

static Quantizer quantizer(double scale, double offset, double divisor, int depth) {
    return (Quantizer){scale / divisor, offset + 0.5 + 0.25 / divisor, (1 << depth) - 1};
}

/* Samples of up to SPAN pixels, or their sums. */
typedef struct {
    int32_t r[SPAN], g[SPAN], b[SPAN];
} Span;

KERNEL_FN void load_span_as(const uint8_t *pixels, Layout layout, size_t count, Span *restrict span) {
    for (size_t x = 0; x < count; x++) {
        Color color = pixel_load(pixels + x * layout.pixel_nbytes, layout);
        span->r[x] = color.r;
        span->g[x] = color.g;
        span->b[x] = color.b;
    }
}

KERNEL_FN void load_span(const uint8_t *pixels, Layout layout, size_t count, Span *restrict span) {
    if (layout.type != IMAGE_RGB)
        load_span_as(pixels, layout, count, span);
    else if (layout.sample == SAMPLE_U8)
        load_span_as(pixels, layout_make(IMAGE_RGB, 255, false), count, span);
    else
        load_span_as(pixels, layout_make(IMAGE_RGB, MAX_MAXVAL, false), count, span);
    for (size_t x = 0; layout.type == IMAGE_BIT && x < count; x++)
        span->r[x] = span->g[x] = span->b[x] = 1 - span->r[x];
}

/* The weights are those of luma, less the whole weight of red or blue for a colour difference. */
KERNEL_FN void put_codes(const Span *span, size_t count, double red, double blue, Quantizer to,
                         uint8_t *restrict out) {
    uint16_t codes[SPAN];
    for (size_t x = 0; x < count; x++) {
        double sum = red * span->r[x] + (double)GREEN_WEIGHT * span->g[x] + blue * span->b[x];
        codes[x] = (uint16_t)(int32_t)MIN(sum * to.factor + to.bias, to.most);
    }
    if (to.most > 255)
        memcpy(out, codes, 2 * count);
    else
        for (size_t x = 0; x < count; x++)
            out[x] = (uint8_t)codes[x];
}

/* An odd last column counts twice. */
KERNEL_FN void sum_squares(const int32_t *upper, const int32_t *lower, size_t count, int32_t *restrict sums) {
    for (size_t x = 0; x < count / 2; x++)
        sums[x] = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1];
    if (count % 2)
        sums[count / 2] = 2 * (upper[count - 1] + lower[count - 1]);
}

typedef struct {
    const Surface *image;
    int chroma;
    bool wide;
    Quantizer luma, blue, red;
    uint8_t *planes[3];
} Conversion;

/* One row, or two for 4:2:0, from `left` on. */
KERNEL_FN void convert_spans(const Conversion *work, size_t left, int32_t top, Span rows[3]) {
    Format format = work->image->format;
    size_t width = (size_t)format.width;
    size_t count = MIN(width - left, (size_t)SPAN);
    int halves = work->chroma == CHROMA_420;
    Span *sums = &rows[2];
    for (int i = 0; i <= halves; i++) {
        int32_t y = MIN(top + i, format.height - 1);
        load_span(surface_pixel(work->image, (int32_t)left, y), format.layout, count, &rows[i]);
        put_codes(&rows[i], count, RED_WEIGHT, BLUE_WEIGHT, work->luma,
                  work->planes[0] + (((size_t)y * width + left) << work->wide));
    }
    if (halves) {
        sum_squares(rows[0].r, rows[1].r, count, sums->r);
        sum_squares(rows[0].g, rows[1].g, count, sums->g);
        sum_squares(rows[0].b, rows[1].b, count, sums->b);
    }
    size_t at = ((size_t)(top >> halves) * chroma_side(work->chroma, width) + chroma_side(work->chroma, left))
                << work->wide;
    count = chroma_side(work->chroma, count);
    put_codes(halves ? sums : rows, count, RED_WEIGHT, BLUE_WEIGHT - WHITE_WEIGHT, work->blue,
              work->planes[1] + at);
    put_codes(halves ? sums : rows, count, RED_WEIGHT - WHITE_WEIGHT, BLUE_WEIGHT, work->red,
              work->planes[2] + at);
}

KERNEL_FN void convert_body(const Conversion *work) {
    Format format = work->image->format;
    Span spans[3] = {0};
    for (int32_t top = 0; top < format.height; top += 1 + (work->chroma == CHROMA_420))
        for (size_t left = 0; left < (size_t)format.width; left += SPAN)
            convert_spans(work, left, top, spans);
}

ISA_CLONES(convert, (const Conversion *work), (work))

static void put_frame(FileFormat file, const Surface *image, Buffer *out) {
    size_t width = (size_t)image->format.width;
    size_t height = (size_t)image->format.height;
    int depth = depth_of(file, image->format.layout);
    Conversion work = {image, (int)file.options[CHROMA], depth > 8};
    buffer_puts(out, FRAME_LINE);
    work.planes[0] = buffer_extend(out, planes_nbytes(width, height, work.chroma, work.wide));
    if (!work.planes[0])
        return;
    work.planes[1] = work.planes[0] + ((width * height) << work.wide);
    work.planes[2] =
        work.planes[1] + ((chroma_side(work.chroma, width) * chroma_side(work.chroma, height)) << work.wide);

    bool full = file.options[RANGE] != 0;
    double step = 1 << (depth - 8);
    double most = (1 << depth) - 1;
    double maxval = image->format.layout.maxval;
    double chroma_white = maxval * (work.chroma == CHROMA_420 ? 4 : 1);
    double chroma_scale = full ? -most : -224 * step; /* put_codes sums Y' - B' and Y' - R' */
    work.luma = quantizer(full ? most : 219 * step, full ? 0 : 16 * step, WHITE_WEIGHT * maxval, depth);
    work.blue = quantizer(chroma_scale, 128 * step, 2 * (WHITE_WEIGHT - BLUE_WEIGHT) * chroma_white, depth);
    work.red = quantizer(chroma_scale, 128 * step, 2 * (WHITE_WEIGHT - RED_WEIGHT) * chroma_white, depth);
    convert(&work);
}

static bool describe_raster(FileFormat file, Format image, Raster *raster, Error *error) {
    (void)file;
    (void)raster;
    return !image.layout.alpha || fail(error, ERROR_INPUT,
                                       "a .y4m file cannot hold alpha; lay the image over a background with "
                                       "{op: convert, alpha: false}");
}

const FormatSpec y4m_format = {HOLDS_IMAGE,
                               .gathers = true,
                               .is_picture = true,
                               .gather_style = GATHER_FRAMES,
                               .fields = FIELDS,
                               .describe_raster = describe_raster,
                               .put_header = put_header,
                               .put_frame = put_frame,
                               .frame_nbytes = frame_nbytes,
                               .stored_frame_nbytes = stored_frame_nbytes};
