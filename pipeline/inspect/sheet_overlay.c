#include "pipeline/inspect/sheet_overlay.h"

#include "ops/core/mark.h"

#include <math.h>
#include <stdlib.h>

static void fill(const SheetCanvas *canvas, size_t cell, Box box, Color color) {
    box = box_overlap(box, canvas->cells[cell].box);
    for (int32_t y = box.top; y < box.bottom; y++)
        for (int32_t x = box.left; x < box.right; x++)
            surface_store(&canvas->surface, x, y, color);
}

static Box grown(Box box, int32_t by) {
    return (Box){box.left - by, box.top - by, box.right + by, box.bottom + by};
}

static void frame(const SheetCanvas *canvas, size_t cell, Box box, Color color) {
    fill(canvas, cell, (Box){box.left, box.top, box.right, box.top + 1}, color);
    fill(canvas, cell, (Box){box.left, box.bottom - 1, box.right, box.bottom}, color);
    fill(canvas, cell, (Box){box.left, box.top, box.left + 1, box.bottom}, color);
    fill(canvas, cell, (Box){box.right - 1, box.top, box.right, box.bottom}, color);
}

static bool sample_mask(const SheetImage *mask, int32_t width, int32_t height, uint16_t *numbers,
                        Error *error) {
    Format format = mask->format;
    const uint8_t *row = NULL;
    for (int64_t y = 0, rows_read = 0; y < height; y++) {
        for (; !row || rows_read <= (2 * y + 1) * format.height / (2 * (int64_t)height); rows_read++) {
            row = mask->next_row(mask->context, error);
            if (!row)
                return false;
        }
        for (int64_t x = 0; x < width; x++) {
            int64_t column = (2 * x + 1) * format.width / (2 * (int64_t)width);
            *numbers++ = (uint16_t)pixel_load(row + column * format.layout.pixel_nbytes, format.layout).r;
        }
    }
    return true;
}

bool sheet_overlay_mask(SheetCanvas *canvas, size_t cell, const SheetImage *mask, Error *error) {
    Box box = canvas->cells[cell].box;
    int32_t width = box.right - box.left;
    int32_t height = box.bottom - box.top;
    uint16_t *numbers = calloc((size_t)width * (size_t)height, sizeof *numbers);
    bool ok = (numbers || fail_memory(error)) && sample_mask(mask, width, height, numbers, error);
    const uint16_t *at = numbers;
    for (int32_t y = 0; ok && y < height; y++)
        for (int32_t x = 0; x < width; x++, at++)
            if (*at && ((x && at[-1] != *at) || (x + 1 < width && at[1] != *at) || (y && at[-width] != *at) ||
                        (y + 1 < height && at[width] != *at)))
                surface_store(&canvas->surface, box.left + x, box.top + y, sheet_number_color(*at));
    free(numbers);
    return ok;
}

static int32_t on_sheet(double part, int32_t start, int32_t end, double rounding) {
    double place = floor(part * (end - start) + rounding);
    return start + (place > -end ? (int32_t)MIN(place, 2.0 * end) : -end);
}

static Box label_box(const SheetLabel *label, Format image, Box thumbnail) {
    double across = label->kind == SHEET_SCALED_BOX ? 1 : image.width;
    double down = label->kind == SHEET_SCALED_BOX ? 1 : image.height;
    const double slack = 1e-6; /* so that an edge on a border between pixels stays there */
    Box box = {on_sheet(label->x / across, thumbnail.left, thumbnail.right, slack),
               on_sheet(label->y / down, thumbnail.top, thumbnail.bottom, slack),
               on_sheet((label->x + label->width) / across, thumbnail.left, thumbnail.right, 1 - slack),
               on_sheet((label->y + label->height) / down, thumbnail.top, thumbnail.bottom, 1 - slack)};
    return (Box){box.left, box.top, MAX(box.right, box.left + 1), MAX(box.bottom, box.top + 1)};
}

static void name_box(SheetCanvas *canvas, size_t cell, const SheetLabel *label, Box box) {
    Box thumbnail = canvas->cells[cell].box;
    int32_t width = (int32_t)strlen(label->name) * SHEET_LETTER_WIDTH + 1;
    Box tag = {MIN(box.left, thumbnail.right - width), MAX(box.top - SHEET_LINE_HEIGHT, thumbnail.top)};
    tag.right = tag.left + width;
    tag.bottom = tag.top + SHEET_LINE_HEIGHT;
    if (tag.left >= thumbnail.left && tag.bottom <= thumbnail.bottom &&
        sheet_canvas_note(canvas, cell, label->name, tag.left + 1, tag.top + 1))
        fill(canvas, cell, tag, sheet_number_color(label->number));
}

/* A keypoint that is seen is a solid square, and a hidden one is hollow. */
void sheet_overlay_labels(SheetCanvas *canvas, size_t cell, Format image, const SheetLabel *labels,
                          size_t count) {
    for (const SheetLabel *label = labels; count && label < labels + count; label++) {
        Box box = label_box(label, image, canvas->cells[cell].box);
        if (label->kind == SHEET_BOX || label->kind == SHEET_SCALED_BOX) {
            frame(canvas, cell, box, sheet_number_color(label->number));
            name_box(canvas, cell, label, box);
        }
    }
    for (const SheetLabel *label = labels; count && label < labels + count; label++) {
        Box box = label_box(label, image, canvas->cells[cell].box);
        if (label->kind == SHEET_SEEN_POINT) {
            fill(canvas, cell, grown(box, 2), color_gray(0));
            fill(canvas, cell, grown(box, 1), sheet_number_color(label->number));
        } else if (label->kind == SHEET_HIDDEN_POINT) {
            frame(canvas, cell, grown(box, 2), sheet_number_color(label->number));
        }
    }
}
