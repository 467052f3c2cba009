#include "pipeline/inspect/sheet.h"

#include "ops/core/font.h"
#include "ops/text.h"
#include "pipeline/codec/chunk_host.h"
#include "pipeline/codec/container.h"
#include "pipeline/inspect/image_diff.h"
#include "pipeline/reader/picture.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THUMB_SIDE = 160,
    MARGIN = 8,
    CELL_WIDTH = THUMB_SIDE + MARGIN,
    CELL_HEIGHT = THUMB_SIDE + GLYPH_LINE_HEIGHT + 3 + MARGIN,
    CAPTION_LENGTH = THUMB_SIDE / GLYPH_ADVANCE,
    PAPER_LEVEL = 40,
    CLEAR_LEVEL = 128, /* shows through alpha, and hides neither black nor white */
    INK_LEVEL = 224,
    MASK_SAMPLE_LIMIT = 1024,
};

typedef struct {
    const char *folder;
    const SampledImage *images;
    const Reporter *reporter;
    Surface canvas;
    int32_t columns;
    int32_t *heights; /* of the thumbnails; 0 where an image could not be read */
} Sheet;

typedef struct {
    int32_t left, top, height;
    bool false_colors;
    bool looks_like_mask; /* 16-bit gray that is too dark to see, but not all 0 */
} Thumbnail;

/* The sums of the source pixels that fall in one thumbnail pixel. */
typedef struct {
    uint64_t r, g, b, count;
} Bin;

static void put_pixel(const Sheet *sheet, int32_t x, int32_t y, Color color) {
    surface_store(&sheet->canvas, x, y, color);
}

static void put_block(const Sheet *sheet, int32_t left, int32_t top, int32_t side, const Bin *bin) {
    Color mean = color_make((int32_t)(bin->r / bin->count), (int32_t)(bin->g / bin->count),
                            (int32_t)(bin->b / bin->count));
    for (int32_t y = top; y < top + side; y++)
        for (int32_t x = left; x < left + side; x++)
            put_pixel(sheet, x, y, mean);
}

/* Neighbouring numbers get far-apart colours, none of them dark. */
static Color instance_color(int32_t number) {
    return number ? color_make(255 - number * 79 % 176, 80 + number * 131 % 176, 80 + number * 47 % 176)
                  : color_gray(0);
}

static Color over_paper(Color color) {
    return color_flatten(color, color_gray(CLEAR_LEVEL), 255);
}

/* A large image shrinks by averaging, a row at a time; a small one grows by a whole factor. */
static bool draw_thumbnail(const Sheet *sheet, PictureReader *reader, Thumbnail *thumbnail, Error *error) {
    Format format = picture_format(reader);
    int32_t longer = MAX(format.width, format.height);
    int32_t zoom = MAX(THUMB_SIDE / longer, 1);
    int32_t width = MAX(format.width * MIN(longer, THUMB_SIDE) / longer, 1);
    int32_t height = MAX(format.height * MIN(longer, THUMB_SIDE) / longer, 1);
    int32_t left = thumbnail->left + (THUMB_SIDE - width * zoom) / 2;
    int32_t top = thumbnail->top + THUMB_SIDE - height * zoom;
    int32_t largest = 0;
    Bin bins[THUMB_SIDE] = {0};
    for (int32_t y = 0; y < format.height; y++) {
        const uint8_t *row = picture_read_row(reader, error);
        if (!row)
            return false;
        for (int32_t x = 0; x < format.width; x++) {
            Color color = pixel_load(row + (size_t)x * format.layout.pixel_nbytes, format.layout);
            Color look = thumbnail->false_colors ? instance_color(color.r)
                                                 : over_paper(color_look(color, format, 255));
            largest = MAX(largest, color.r);
            Bin *bin = &bins[x * width / format.width];
            *bin = (Bin){bin->r + (uint64_t)look.r, bin->g + (uint64_t)look.g, bin->b + (uint64_t)look.b,
                         bin->count + 1};
        }
        int32_t thumb_y = y * height / format.height;
        if ((y + 1) * height / format.height == thumb_y)
            continue;
        for (int32_t x = 0; x < width && bins[x].count; x++)
            put_block(sheet, left + x * zoom, top + thumb_y * zoom, zoom, &bins[x]);
        memset(bins, 0, sizeof bins);
    }
    thumbnail->height = height * zoom;
    thumbnail->looks_like_mask = format.layout.type == IMAGE_GRAY && format.layout.maxval == MAX_MAXVAL &&
                                 largest && largest < MASK_SAMPLE_LIMIT;
    return true;
}

/* The end of a long path says the most. */
static void draw_caption(const Sheet *sheet, const char *name, int32_t left, int32_t top) {
    size_t length = strlen(name);
    const char *shown = name + (length > CAPTION_LENGTH ? length - CAPTION_LENGTH : 0);
    left += (THUMB_SIDE - (int32_t)strlen(shown) * GLYPH_ADVANCE) / 2;
    for (const char *at = shown; *at; at++, left += GLYPH_ADVANCE) {
        char letter = (char)(font_has(*at) ? *at : '?');
        for (int x = 0; x < GLYPH_WIDTH; x++)
            for (int y = 0; y < GLYPH_HEIGHT; y++)
                if (font_column((char)(shown > name && at == shown ? '<' : letter), x) >> y & 1)
                    put_pixel(sheet, left + x, top + y, color_gray(INK_LEVEL));
    }
}

static bool draw_image(const Sheet *sheet, const SampledImage *image, Thumbnail *thumbnail, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", sheet->folder, image->file);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || lseek(file, (off_t)image->offset, SEEK_SET) < 0) {
        error_set_system(error, "cannot read %s", path);
        close_quietly(&file);
        return false;
    }
    PictureReader *reader = picture_open_file(file, TO_END_OF_FILE, path, error);
    bool ok = reader && draw_thumbnail(sheet, reader, thumbnail, error);
    picture_close(reader);
    return ok;
}

static void draw_cell(void *context, size_t turn) {
    const Sheet *sheet = context;
    const SampledImage *image = &sheet->images[turn];
    Thumbnail thumbnail = {.left = MARGIN + (int32_t)turn % sheet->columns * CELL_WIDTH,
                           .top = MARGIN + (int32_t)turn / sheet->columns * CELL_HEIGHT};
    Error error;
    bool ok = draw_image(sheet, image, &thumbnail, &error);
    thumbnail.false_colors = thumbnail.looks_like_mask;
    if (!ok || (thumbnail.false_colors && !draw_image(sheet, image, &thumbnail, &error)))
        report(sheet->reporter, SEVERITY_WARNING, NOWHERE, "%s", error.text);
    sheet->heights[turn] = thumbnail.height;
    draw_caption(sheet, image->name, thumbnail.left, thumbnail.top + THUMB_SIDE + 3);
}

/* Moves each row of cells up over the room that its tallest thumbnail leaves. False if there is none at all.
 */
static bool close_up_rows(Sheet *sheet, int32_t count) {
    Surface *canvas = &sheet->canvas;
    int32_t bottom = MARGIN;
    bool has_thumbnail = false;
    for (int32_t first = 0, top = MARGIN; first < count; first += sheet->columns, top += CELL_HEIGHT) {
        int32_t tallest = 0;
        for (int32_t cell = first; cell < MIN(first + sheet->columns, count); cell++)
            tallest = MAX(tallest, sheet->heights[cell]);
        int32_t spare = THUMB_SIDE - tallest;
        memmove(surface_pixel(canvas, 0, bottom), surface_pixel(canvas, 0, top + spare),
                (size_t)(CELL_HEIGHT - spare) * format_row_nbytes(canvas->format));
        bottom += CELL_HEIGHT - spare;
        has_thumbnail = has_thumbnail || tallest;
    }
    *canvas =
        surface_make(canvas->pixels, format_make(canvas->format.width, bottom, IMAGE_RGB, 255), 0, bottom);
    return has_thumbnail;
}

static bool write_png(const Surface *canvas, Pool *pool, Writer out, Error *error) {
    FileFormat file = {.kind = FILE_PNG};
    ChunkTask chunk = {.source = *canvas};
    ChunkScratch scratch = {0};
    Container container = {0};
    if (!raster_for_file(file, canvas->format, NOWHERE, &chunk.raster, error))
        return false;
    int32_t chunk_rows = raster_chunk_rows(&chunk.raster);
    chunk.scratch = malloc(piece_bound(&chunk.raster, chunk_rows));
    bool ok = (chunk.scratch || fail_memory(error)) && container_start(&container, file, out, pool, error) &&
              container_put_header(&container, canvas->format, &chunk.raster, error);
    for (int32_t top = 0; ok && top < canvas->format.height; top += chunk_rows) {
        Piece piece;
        chunk.rows = (Rows){top, MIN(top + chunk_rows, canvas->format.height)};
        ok = (encode_chunk(&chunk, &scratch, &piece) || fail_memory(error)) &&
             container_put_piece(&container, piece, chunk.scratch, error);
    }
    ok = ok && container_finish(&container, error);
    free(chunk.scratch);
    chunk_scratch_free(&scratch);
    container_free(&container);
    return ok;
}

bool write_sheet(const char *folder, const SampledImage *images, size_t count, Pool *pool, Writer out,
                 const Reporter *reporter, Error *error) {
    Sheet sheet = {folder, images, reporter,
                   .columns = (int32_t)MIN(ceil(sqrt((double)count * 1.5)), (double)count)};
    int32_t row_count = ((int32_t)count + sheet.columns - 1) / sheet.columns;
    Format format =
        format_make(MARGIN + sheet.columns * CELL_WIDTH, MARGIN + row_count * CELL_HEIGHT, IMAGE_RGB, 255);
    sheet.canvas = surface_make(NULL, format, 0, format.height);
    sheet.canvas.pixels = malloc(surface_nbytes(&sheet.canvas));
    sheet.heights = calloc(count, sizeof *sheet.heights);
    bool ok = (sheet.canvas.pixels && sheet.heights) || fail_memory(error);
    if (ok) {
        memset(sheet.canvas.pixels, PAPER_LEVEL, surface_nbytes(&sheet.canvas));
        pool_for(pool, count, draw_cell, &sheet);
        ok = (close_up_rows(&sheet, (int32_t)count) ||
              fail(error, ERROR_SYSTEM, "none of the sampled images of %s can be read", folder)) &&
             write_png(&sheet.canvas, pool, out, error);
    }
    free(sheet.heights);
    free(sheet.canvas.pixels);
    return ok;
}
