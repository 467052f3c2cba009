#include "pipeline/cpu/picture_marks.h"

#include "ops/core/registry.h"
#include "pipeline/base/isa.h"
#include "pipeline/cpu/upright_picture.h"

enum { STRIP_SAMPLES = 32 * 1024 };

/* One row of a mark. `coverage` and `pixels` are those of column 0. */
typedef struct {
    const Mark *mark;
    const PicturePaint *paint;
    const Surface *picture;
    const uint16_t *coverage;
    uint8_t *pixels;
    Layout layout;
    int32_t left, right, y;
} PictureRow;

/* Paints the columns from `left` up to `right` from pixels of the picture's layout that lie side by side. */
static void paint_from_row(const PictureRow *row, int32_t left, int32_t right, const uint8_t *source) {
    Layout from = row->picture->format.layout;
    bool copies = same_layout(from, row->layout) && !from.alpha && row->mark->opacity == OPAQUE &&
                  !(row->mark->flags & MARK_INSTANCE);
    for (int32_t x = left, end = 0; x < right; x = end) {
        const uint8_t *in = source + (ptrdiff_t)(x - left) * from.pixel_nbytes;
        uint8_t *out = row->pixels + (ptrdiff_t)x * row->layout.pixel_nbytes;
        end = x + 1;
        if (copies && row->coverage[x] == WHOLE_COVERAGE) {
            const uint64_t four_whole = WHOLE_COVERAGE * UINT64_C(0x0001000100010001);
            while (end + 4 <= right && memcmp(row->coverage + end, &four_whole, sizeof four_whole) == 0)
                end += 4;
            while (end < right && row->coverage[end] == WHOLE_COVERAGE)
                end++;
            memcpy(out, in, (size_t)(end - x) * from.pixel_nbytes);
        } else if (row->coverage[x]) {
            paint_picture_color(row->mark, pixel_load(in, from), from, row->coverage[x], out, row->layout);
        }
    }
}

/* Returns the column at which an aligned picture's own row ends; a tile's goes round again. */
static int32_t paint_aligned(const PictureRow *row, int32_t x) {
    const Format format = row->picture->format;
    const Transform *map = &row->paint->to_picture;
    int64_t wanted = x + (int64_t)map->m[0][2];
    int32_t column = picture_place(wanted, format.width, row->paint->tiles);
    int32_t line = picture_place(row->y + (int64_t)map->m[1][2], format.height, row->paint->tiles);
    int32_t end = row->paint->tiles || column == wanted ? MIN(row->right, x + format.width - column) : x + 1;
    paint_from_row(row, x, end, surface_pixel(row->picture, column, line));
    return end;
}

KERNEL_FN void paint_pixels_of(const PictureRow *row, Layout from) {
    for (int32_t x = row->left; x < row->right; x++)
        if (row->coverage[x])
            paint_picture_color(row->mark, picture_color(row->paint, row->picture, from, x, row->y), from,
                                row->coverage[x], row->pixels + (ptrdiff_t)x * row->layout.pixel_nbytes,
                                row->layout);
}

AVX2_FN static void paint_pixels_avx2(const PictureRow *row) {
    Layout from = row->picture->format.layout;
    Layout cut_out = layout_make(IMAGE_RGB, 255, true);
    if (same_layout(from, cut_out))
        paint_pixels_of(row, cut_out);
    else
        paint_pixels_of(row, from);
}

static void paint_row(PictureRow row, const UprightPicture *upright) {
    while (row.left < row.right && !row.coverage[row.left])
        row.left++;
    while (row.left < row.right && !row.coverage[row.right - 1])
        row.right--;
    if (row.left == row.right)
        return;
    if (row.paint->aligned)
        for (int32_t x = row.left; x < row.right;)
            x = paint_aligned(&row, x);
    else if (upright)
        paint_from_row(&row, row.left, row.right, upright_picture_row(upright, row.left, row.right, row.y));
    else if (isa_has_avx2())
        paint_pixels_avx2(&row);
    else
        paint_pixels_of(&row, row.picture->format.layout);
}

bool cpu_paint_picture(const Mark *mark, const uint64_t *args, Pictures pictures, const Surface *target,
                       Box box, PictureScratch *scratch) {
    box = box_overlap(box, mark->bounds);
    if (box_is_empty(box))
        return true;
    Mark plain = coverage_mark(mark);
    const PicturePaint *paint = mark_picture_paint(mark, args);
    PictureRow row = {mark,
                      paint,
                      paint_picture(paint, pictures),
                      .layout = target->format.layout,
                      .left = box.left,
                      .right = box.right};
    UprightPicture upright;
    bool is_upright = upright_picture_suits(paint, row.picture);
    Format format = format_make(target->format.width, target->format.height, IMAGE_GRAY, MAX_MAXVAL);
    int32_t strip_rows = STRIP_SAMPLES / format.width + 1;
    buffer_clear(&scratch->coverage);
    uint8_t *samples = buffer_extend(&scratch->coverage, (size_t)strip_rows * format_row_nbytes(format));
    if (!samples ||
        (is_upright && !upright_picture_start(&upright, paint, row.picture, box, &scratch->upright)))
        return false;
    for (int32_t top = box.top; top < box.bottom; top += strip_rows) {
        Surface coverage = surface_make(samples, format, top, MIN(top + strip_rows, box.bottom));
        for (int32_t y = top; y < coverage.rows.bottom; y++)
            memset(surface_pixel(&coverage, box.left, y), 0,
                   (size_t)(box.right - box.left) * sizeof(uint16_t));
        kernel_painter(plain.kernel)(&plain, 1, args, &coverage,
                                     (Box){box.left, top, box.right, coverage.rows.bottom});
        for (row.y = top; row.y < coverage.rows.bottom; row.y++) {
            row.coverage = (const uint16_t *)(const void *)surface_row(&coverage, row.y);
            row.pixels = surface_row(target, row.y);
            paint_row(row, is_upright ? &upright : NULL);
        }
    }
    return true;
}

void picture_scratch_free(PictureScratch *scratch) {
    buffer_free(&scratch->coverage);
    buffer_free(&scratch->upright);
}
