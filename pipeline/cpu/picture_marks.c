#include "pipeline/cpu/picture_marks.h"

#include "ops/core/plane_compose.h"
#include "ops/core/registry.h"
#include "pipeline/base/isa.h"
#include "pipeline/cpu/bilinear_picture.h"
#include "pipeline/cpu/turned_picture.h"
#include "pipeline/cpu/upright_picture.h"

enum { STRIP_SAMPLES = 64 * 1024, LEAST_PLANE_LENGTH = 8, LEAST_LAYERS = 8 };

/* One row of a mark. `coverage` and `pixels` are those of column 0; no coverage means all is whole. */
typedef struct {
    const Mark *mark;
    const PicturePaint *paint;
    const Surface *picture;
    const uint16_t *coverage;
    uint8_t *pixels;
    Layout layout;
    int32_t left, right, y;
    PlainAlphas alphas;
} PictureRow;

static uint32_t coverage_at(const PictureRow *row, int32_t x) {
    return row->coverage ? row->coverage[x] : (uint32_t)WHOLE_COVERAGE;
}

/* Where the samples stop being equal to that at `x`. */
static int32_t run_end(const uint16_t *samples, int32_t x, int32_t right) {
    const uint64_t four = samples[x] * UINT64_C(0x0001000100010001);
    int32_t end = x + 1;
    while (end + 4 <= right && memcmp(samples + end, &four, sizeof four) == 0)
        end += 4;
    while (end < right && samples[end] == samples[x])
        end++;
    return end;
}

KERNEL_FN void cover_alphas_body(const uint16_t *restrict coverage, int32_t count,
                                 uint32_t *restrict alphas) {
    for (int32_t i = 0; i < count; i++)
        alphas[i] = (coverage[i] * alphas[i] + WHOLE_COVERAGE / 2) / WHOLE_COVERAGE;
}

ISA_CLONES(cover_alphas, (const uint16_t *coverage, int32_t count, uint32_t *alphas),
           (coverage, count, alphas))

/* A mask is 16-bit gray, and a stencil 8-bit. */
KERNEL_FN void put_numbers_body(const PictureRow *row, int32_t left, int32_t count,
                                uint32_t *restrict alphas) {
    const uint32_t half = WHOLE_COVERAGE / 2 * OPAQUE;
    const uint16_t *restrict coverage = row->coverage;
    uint16_t number = row->mark->color[0];
    for (int32_t i = 0; i < count; i++)
        alphas[i] *= coverage ? coverage[left + i] : (uint32_t)WHOLE_COVERAGE;
    if (row->layout.sample == SAMPLE_U8) {
        uint8_t *restrict bytes = row->pixels + left;
        for (int32_t i = 0; i < count; i++)
            bytes[i] = alphas[i] >= half ? (uint8_t)number : bytes[i];
        return;
    }
    uint16_t *restrict samples = (uint16_t *)(void *)row->pixels + left;
    for (int32_t i = 0; i < count; i++)
        samples[i] = alphas[i] >= half ? number : samples[i];
}

ISA_CLONES(put_numbers, (const PictureRow *row, int32_t left, int32_t count, uint32_t *alphas),
           (row, left, count, alphas))

static void paint_mask_planes(const PictureRow *row, int32_t left, int32_t count, const Planes *colors) {
    Alphas alphas;
    planes_opacity(colors, count, row->picture->format.layout, row->mark->opacity ? OPAQUE : 0, &alphas);
    put_numbers(row, left, count, alphas.values);
}

/* paint_picture_color for some columns. The colours are in the picture's layout, and may be changed. */
static void paint_planes(const PictureRow *row, int32_t left, int32_t count, Planes *colors) {
    if (row->mark->flags & MARK_INSTANCE) {
        paint_mask_planes(row, left, count, colors);
        return;
    }
    Layout from = row->picture->format.layout;
    Alphas alphas;
    planes_opacity(colors, count, from, row->mark->opacity, &alphas);
    if (row->coverage)
        cover_alphas(row->coverage + left, count, alphas.values);
    int rgb = from.type == IMAGE_RGB;
    for (int32_t i = 0; (from.type != row->layout.type || from.maxval != row->layout.maxval) && i < count;
         i++) {
        Color color = color_make(colors->r[i], colors->channels[rgb][i], colors->channels[rgb + rgb][i]);
        planes_put(colors, i, color_from_layout(color, from, row->layout));
    }
    Planes under;
    uint8_t *pixels = row->pixels + (ptrdiff_t)left * row->layout.pixel_nbytes;
    planes_load(&under, count, pixels, row->layout);
    planes_compose(&under, colors, &alphas, count, row->layout);
    planes_store(&under, count, pixels, row->layout);
}

/* Paints the columns from `left` up to `right` from pixels of the picture's layout that lie side by side. */
static void paint_from_row(const PictureRow *row, int32_t left, int32_t right, const uint8_t *source) {
    Layout from = row->picture->format.layout;
    bool copies = same_layout(from, row->layout) && !from.alpha && row->mark->opacity == OPAQUE &&
                  !(row->mark->flags & MARK_INSTANCE);
    for (int32_t x = left, end = 0; x < right; x = end) {
        const uint8_t *in = source + (ptrdiff_t)(x - left) * from.pixel_nbytes;
        uint8_t *out = row->pixels + (ptrdiff_t)x * row->layout.pixel_nbytes;
        end = x + 1;
        uint32_t coverage = coverage_at(row, x);
        if (copies && coverage == WHOLE_COVERAGE) {
            end = row->coverage ? run_end(row->coverage, x, right) : right;
            memcpy(out, in, (size_t)(end - x) * from.pixel_nbytes);
        } else if (coverage && !copies && right - x >= LEAST_PLANE_LENGTH) {
            Planes colors;
            end = MIN(x + PLANE_LENGTH, right);
            planes_load(&colors, end - x, in, from);
            paint_planes(row, x, end - x, &colors);
        } else if (coverage) {
            paint_picture_color(row->mark, pixel_load(in, from), from, coverage, out, row->layout);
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

static void sample_planes(const PictureRow *row, int32_t left, int32_t count, Planes *colors) {
    Box stretch = {left, row->y, left + count, row->y + 1};
    if (bilinear_picture_suits(row->paint))
        bilinear_picture_row(row->paint, row->picture, stretch, colors);
    else if (turned_picture_suits(row->paint, row->picture))
        turned_picture_row(row->paint, row->picture, &row->alphas, stretch,
                           !(row->mark->flags & MARK_INSTANCE), colors);
    else
        for (int32_t i = 0, x = left; i < count; i++, x++)
            planes_put(colors, i,
                       coverage_at(row, x)
                           ? picture_color(row->paint, row->picture, row->picture->format.layout, x, row->y)
                           : (Color){0});
}

static void paint_sampled(const PictureRow *row) {
    for (int32_t left = row->left; left < row->right; left += PLANE_LENGTH) {
        Planes colors;
        int32_t count = MIN(PLANE_LENGTH, row->right - left);
        sample_planes(row, left, count, &colors);
        paint_planes(row, left, count, &colors);
    }
}

static void paint_row(PictureRow row, const UprightPicture *upright) {
    if (!coverage_at(&row, row.left))
        row.left = run_end(row.coverage, row.left, row.right);
    while (row.coverage && row.left + 4 <= row.right &&
           !memcmp(row.coverage + row.right - 4, &(uint64_t){0}, 8))
        row.right -= 4;
    while (row.left < row.right && !coverage_at(&row, row.right - 1))
        row.right--;
    if (row.left == row.right)
        return;
    if (row.paint->aligned)
        for (int32_t x = row.left; x < row.right;)
            x = paint_aligned(&row, x);
    else if (upright)
        paint_from_row(&row, row.left, row.right, upright_picture_row(upright, row.left, row.right, row.y));
    else
        paint_sampled(&row);
}

/* Paints plain marks on 0, in as many of the box's top rows as a strip holds. No pixels if memory runs out.
 */
static Surface paint_strip(const Mark *marks, size_t count, const uint64_t *args, Format image, Box box,
                           Buffer *memory) {
    Format format = format_make(image.width, image.height, IMAGE_GRAY, MAX_MAXVAL);
    box.bottom = MIN(box.top + STRIP_SAMPLES / format.width + 1, box.bottom);
    Surface strip = surface_make(NULL, format, box.top, box.bottom);
    buffer_clear(memory);
    strip.pixels = buffer_extend(memory, surface_nbytes(&strip));
    for (int32_t y = box.top; strip.pixels && y < box.bottom; y++)
        memset(surface_pixel(&strip, box.left, y), 0, (size_t)(box.right - box.left) * sizeof(uint16_t));
    for (size_t done = 0; strip.pixels && done < count;)
        done += kernel_painter(marks[done].kernel)(marks + done, count - done, args, &strip, box);
    return strip;
}

static PictureRow row_of(const Task *task, const Mark *mark, const Surface *target, int32_t left,
                         int32_t right, int32_t y) {
    const PicturePaint *paint = mark_picture_paint(mark, task->args);
    return (PictureRow){mark,
                        paint,
                        paint_picture(paint, task_pictures(task)),
                        NULL,
                        surface_row(target, y),
                        target->format.layout,
                        left,
                        right,
                        y};
}

static bool paint_through_coverage(const Task *task, const Mark *mark, const Surface *target, Box box,
                                   PictureScratch *scratch) {
    box = box_overlap(box, mark->bounds);
    if (box_is_empty(box))
        return true;
    Mark plain = coverage_mark(mark);
    PictureRow row = row_of(task, mark, target, box.left, box.right, box.top);
    UprightPicture upright;
    bool is_upright = upright_picture_suits(row.paint, row.picture);
    if (is_upright && !upright_picture_start(&upright, row.paint, row.picture, box, &scratch->upright))
        return false;
    bool is_turned = !is_upright && !row.paint->aligned && !bilinear_picture_suits(row.paint) &&
                     turned_picture_suits(row.paint, row.picture);
    if (is_turned && !plain_alphas_map(&row.alphas, row.paint, row.picture, box, &scratch->alphas))
        return false;
    while (box.top < box.bottom) {
        Surface coverage = {.rows = {box.top, box.bottom}};
        if (!(mark->flags & MARK_COVERS) &&
            !(coverage = paint_strip(&plain, 1, task->args, target->format, box, &scratch->strip)).pixels)
            return false;
        for (; box.top < coverage.rows.bottom; box.top++) {
            row.y = box.top;
            if (coverage.pixels)
                row.coverage = (const uint16_t *)(const void *)surface_row(&coverage, row.y);
            row.pixels = surface_row(target, row.y);
            paint_row(row, is_upright ? &upright : NULL);
        }
    }
    return true;
}

/* Where marks hide each other, their numbers are painted first, and then each pixel from its last mark alone.
 */
static bool paint_through_numbers(const Task *task, const Mark *marks, size_t count, const Surface *target,
                                  Box box, PictureScratch *scratch) {
    buffer_clear(&scratch->marks);
    Mark *numbered = buffer_extend(&scratch->marks, count * sizeof *numbered);
    for (size_t i = 0; numbered && i < count; i++) {
        numbered[i] = coverage_mark(&marks[i]);
        mark_set_color(&numbered[i], color_gray((int32_t)i + 1));
    }
    while (numbered && box.top < box.bottom) {
        Surface strip = paint_strip(numbered, count, task->args, target->format, box, &scratch->strip);
        if (!strip.pixels)
            return false;
        for (; box.top < strip.rows.bottom; box.top++) {
            const uint16_t *numbers = (const uint16_t *)(const void *)surface_row(&strip, box.top);
            for (int32_t x = box.left, end = 0; x < box.right; x = end) {
                end = run_end(numbers, x, box.right);
                if (numbers[x])
                    paint_row(row_of(task, &marks[numbers[x] - 1], target, x, end, box.top), NULL);
            }
        }
    }
    return numbered != NULL;
}

size_t cpu_paint_pictures(const Task *task, const Mark *marks, const Surface *target, Box box,
                          PictureScratch *scratch) {
    size_t most = MIN((size_t)(task->marks + task->mark_count - marks), (size_t)MAX_MAXVAL);
    size_t count = 0;
    while (count < most && picture_mark_hides(&marks[count], task->args, task_pictures(task)))
        count++;
    if (count >= LEAST_LAYERS)
        return paint_through_numbers(task, marks, count, target, box, scratch) ? count : 0;
    return paint_through_coverage(task, marks, target, box, scratch);
}

void picture_scratch_free(PictureScratch *scratch) {
    buffer_free(&scratch->strip);
    buffer_free(&scratch->marks);
    buffer_free(&scratch->upright);
    buffer_free(&scratch->alphas);
}
