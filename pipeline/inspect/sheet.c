#include "pipeline/inspect/sheet.h"

#include "pipeline/reader/picture.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { MASK_SAMPLE_LIMIT = 1024 };

typedef struct {
    const char *folder;
    const SampledImage *images;
    const Reporter *reporter;
    SheetCanvas canvas;
} Sheet;

static const uint8_t *next_row(void *reader, Error *error) {
    return picture_read_row(reader, error);
}

static bool draw_file(Sheet *sheet, size_t cell, SheetImage *image, Error *error) {
    const SampledImage *sampled = &sheet->images[cell];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", sheet->folder, sampled->file);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || lseek(file, (off_t)sampled->offset, SEEK_SET) < 0) {
        error_set_system(error, "cannot read %s", path);
        close_quietly(&file);
        return false;
    }
    PictureReader *reader = picture_open_file(file, TO_END_OF_FILE, path, error);
    if (reader)
        *image = (SheetImage){picture_format(reader), image->is_mask, next_row, reader};
    bool ok = reader && sheet_canvas_draw(&sheet->canvas, cell, image, error);
    picture_close(reader);
    return ok;
}

/* 16-bit gray that is too dark to see, but not all 0. */
static bool looks_like_mask(const SheetImage *image) {
    Layout layout = image->format.layout;
    return layout.type == IMAGE_GRAY && layout.maxval == MAX_MAXVAL && image->largest &&
           image->largest < MASK_SAMPLE_LIMIT;
}

static void draw_cell(void *context, size_t cell) {
    Sheet *sheet = context;
    SheetImage image = {0};
    Error error;
    bool ok = draw_file(sheet, cell, &image, &error);
    image.is_mask = ok && looks_like_mask(&image);
    if (!ok || (image.is_mask && !draw_file(sheet, cell, &image, &error)))
        report(sheet->reporter, SEVERITY_WARNING, NOWHERE, "%s", error.text);
    sheet_canvas_caption(&sheet->canvas, cell, sheet->images[cell].name);
}

bool write_sheet(const char *folder, const SampledImage *images, size_t count, Pool *pool, Writer out,
                 const Reporter *reporter, Error *error) {
    Sheet sheet = {folder, images, reporter};
    bool ok = sheet_canvas_start(&sheet.canvas, count, error);
    if (ok)
        pool_for(pool, count, draw_cell, &sheet);
    bool has_thumbnail = false;
    for (size_t cell = 0; ok && cell < count; cell++)
        has_thumbnail = has_thumbnail || sheet.canvas.cells[cell].height;
    ok = ok &&
         (has_thumbnail ||
          fail(error, ERROR_SYSTEM, "none of the sampled images of %s can be read", folder)) &&
         sheet_canvas_write(&sheet.canvas, pool, out, error);
    sheet_canvas_free(&sheet.canvas);
    return ok;
}
