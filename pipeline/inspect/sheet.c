#include "pipeline/inspect/sheet.h"

#include "pipeline/inspect/sheet_labels.h"
#include "pipeline/inspect/sheet_overlay.h"
#include "pipeline/reader/picture.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const SheetOptions *options;
    Buffer images;
    SheetCanvas canvas;
} Sheet;

typedef bool CellPainter(SheetCanvas *canvas, size_t cell, const SheetImage *image, Error *error);

static const uint8_t *next_row(void *reader, Error *error) {
    return picture_read_row(reader, error);
}

/* Sets the image's format. A fault is a warning. */
static bool paint_file(Sheet *sheet, size_t cell, const SetFile *picture, CellPainter *paint,
                       SheetImage *image) {
    Error error;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", sheet->options->folder, picture->file);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || lseek(file, (off_t)picture->offset, SEEK_SET) < 0) {
        error_set_system(&error, "cannot read %s", path);
        close_quietly(&file);
    }
    PictureReader *reader = file < 0 ? NULL : picture_open_file(file, TO_END_OF_FILE, path, &error);
    if (reader)
        *image = (SheetImage){picture_format(reader), image->is_mask, next_row, reader};
    bool ok = reader && picture_skip_frames(reader, picture->frame, &error) &&
              paint(&sheet->canvas, cell, image, &error);
    picture_close(reader);
    if (!ok)
        report(sheet->options->reporter, SEVERITY_WARNING, NOWHERE, "%s", error.text);
    return ok;
}

static void draw_cell(void *context, size_t cell) {
    Sheet *sheet = context;
    const SampledImage *sampled = BUFFER_ITEMS(&sheet->images, SampledImage) + cell;
    SheetImage image = {.is_mask = sampled->is_mask};
    sheet_canvas_caption(&sheet->canvas, cell, sampled->picture.name);
    if (!paint_file(sheet, cell, &sampled->picture, sheet_canvas_draw, &image))
        return;
    if (sampled->mask.file)
        paint_file(sheet, cell, &sampled->mask, sheet_overlay_mask, &(SheetImage){0});
    sheet_overlay_labels(&sheet->canvas, cell, image.format, BUFFER_ITEMS(&sampled->objects, SheetLabel),
                         BUFFER_COUNT(&sampled->objects, SheetLabel));
}

static bool draw_cells(Sheet *sheet, size_t count, Error *error) {
    const SheetOptions *options = sheet->options;
    if (!sheet_canvas_start(&sheet->canvas, count, options->draws_labels ? LABELLED_SHEET_SIDE : SHEET_SIDE,
                            error))
        return false;
    pool_for(options->pool, count, draw_cell, sheet);
    for (size_t cell = 0; cell < count; cell++)
        if (sheet->canvas.cells[cell].box.bottom)
            return true;
    return fail(error, ERROR_SYSTEM, "none of the sampled images of %s can be read", options->folder);
}

bool write_sheet(const SheetOptions *options, Writer out, size_t *count, Error *error) {
    Sheet sheet = {options};
    Arena arena = {0};
    Buffer gathered = {0};
    SinkList sinks;
    bool ok = sample_images(options->folder, options->wanted, options->avoid, &arena, &sheet.images, error) &&
              identify_images(options->folder, options->draws_labels, &arena, &sheet.images, &sinks,
                              &gathered, error) &&
              (!options->draws_labels || read_sheet_labels(options->folder, &sinks, &gathered, &sheet.images,
                                                           options->reporter, error));
    *count = BUFFER_COUNT(&sheet.images, SampledImage);
    ok = ok && draw_cells(&sheet, *count, error) &&
         sheet_canvas_write(&sheet.canvas, options->pool, out, error);
    sheet_canvas_free(&sheet.canvas);
    for (size_t i = 0; i < *count; i++)
        buffer_free(&BUFFER_ITEMS(&sheet.images, SampledImage)[i].objects);
    buffer_free(&sheet.images);
    buffer_free(&gathered);
    arena_free(&arena);
    return ok;
}
