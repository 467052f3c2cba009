#include "pipeline/inspect/sheet_canvas.h"

#include "pipeline/inspect/image_diff.h"
#include "pipeline/renderer/one_file.h"

#include <math.h>
#include <stdlib.h>

enum {
    MARGIN = 8,
    CAPTION_GAP = 3,
    BELOW_THUMBNAIL = CAPTION_GAP + SHEET_LINE_HEIGHT + MARGIN,
    PAPER_LEVEL = 40,
    CLEAR_LEVEL = 128, /* shows through alpha, and hides neither black nor white */
    INK_LEVEL = 224,
};

/* The sums of the source pixels that fall in one thumbnail pixel. */
typedef struct {
    uint64_t r, g, b, count;
} Bin;

bool sheet_canvas_start(SheetCanvas *canvas, size_t cell_count, int32_t side, Error *error) {
    int32_t columns = (int32_t)MIN(ceil(sqrt((double)cell_count * 1.5)), (double)cell_count);
    int32_t row_count = ((int32_t)cell_count + columns - 1) / columns;
    Format format = format_make(MARGIN + columns * (side + MARGIN),
                                MARGIN + row_count * (side + BELOW_THUMBNAIL), IMAGE_RGB, 255);
    *canvas = (SheetCanvas){surface_make(NULL, format, 0, format.height),
                            calloc(cell_count, sizeof(SheetCell)), (int32_t)cell_count, columns, side};
    canvas->surface.pixels = malloc(surface_nbytes(&canvas->surface));
    if (!canvas->surface.pixels || !canvas->cells)
        return fail_memory(error);
    memset(canvas->surface.pixels, PAPER_LEVEL, surface_nbytes(&canvas->surface));
    return true;
}

void sheet_canvas_free(SheetCanvas *canvas) {
    free(canvas->surface.pixels);
    free(canvas->cells);
}

static void put_block(const Surface *surface, int32_t left, int32_t top, int32_t side, const Bin *bin) {
    Color mean = color_make((int32_t)(bin->r / bin->count), (int32_t)(bin->g / bin->count),
                            (int32_t)(bin->b / bin->count));
    for (int32_t y = top; y < top + side; y++)
        for (int32_t x = left; x < left + side; x++)
            surface_store(surface, x, y, mean);
}

/* Neighbouring numbers get far-apart colours, none of them dark. */
Color sheet_number_color(int32_t number) {
    return number ? color_make(255 - number * 79 % 176, 80 + number * 131 % 176, 80 + number * 47 % 176)
                  : color_gray(0);
}

static Color look_of(Color color, const SheetImage *image) {
    return image->is_mask
               ? sheet_number_color(color.r)
               : color_flatten(color_look(color, image->format, 255), color_gray(CLEAR_LEVEL), 255);
}

/* A large image shrinks by averaging, a row at a time; a small one grows by a whole factor. */
bool sheet_canvas_draw(SheetCanvas *canvas, size_t cell, const SheetImage *image, Error *error) {
    Format format = image->format;
    int32_t longer = MAX(format.width, format.height);
    int32_t zoom = MAX(canvas->side / longer, 1);
    int32_t width = MAX(format.width * MIN(longer, canvas->side) / longer, 1);
    int32_t height = MAX(format.height * MIN(longer, canvas->side) / longer, 1);
    int32_t left = MARGIN + (int32_t)cell % canvas->columns * (canvas->side + MARGIN) +
                   (canvas->side - width * zoom) / 2;
    int32_t top = MARGIN + (int32_t)cell / canvas->columns * (canvas->side + BELOW_THUMBNAIL) + canvas->side -
                  height * zoom;
    Bin bins[LABELLED_SHEET_SIDE] = {0};
    for (int32_t y = 0; y < format.height; y++) {
        const uint8_t *row = image->next_row(image->context, error);
        if (!row)
            return false;
        for (int32_t x = 0; x < format.width; x++) {
            Color color = pixel_load(row + (size_t)x * format.layout.pixel_nbytes, format.layout);
            Color look = look_of(color, image);
            Bin *bin = &bins[x * width / format.width];
            *bin = (Bin){bin->r + (uint64_t)look.r, bin->g + (uint64_t)look.g, bin->b + (uint64_t)look.b,
                         bin->count + 1};
        }
        int32_t thumb_y = y * height / format.height;
        if ((y + 1) * height / format.height == thumb_y)
            continue;
        for (int32_t x = 0; x < width && bins[x].count; x++)
            put_block(&canvas->surface, left + x * zoom, top + thumb_y * zoom, zoom, &bins[x]);
        memset(bins, 0, sizeof bins);
    }
    canvas->cells[cell].box = (Box){left, top, left + width * zoom, top + height * zoom};
    return true;
}

/* A letter that the built-in font lacks becomes one question mark. */
static void copy_printable(char *to, const char *from) {
    for (const char *end = to + CAPTION_LENGTH; *from && to < end; from++)
        if (((uint8_t)*from & 0xc0) != 0x80)
            *to++ = (char)(*from >= ' ' && *from <= '~' ? *from : '?');
}

/* The end of a long path says the most. */
void sheet_canvas_caption(SheetCanvas *canvas, size_t cell, const char *text) {
    size_t length = strlen(text);
    copy_printable(canvas->cells[cell].caption,
                   text + (length > CAPTION_LENGTH ? length - CAPTION_LENGTH : 0));
    if (length > CAPTION_LENGTH)
        canvas->cells[cell].caption[0] = '<';
}

bool sheet_canvas_note(SheetCanvas *canvas, size_t cell, const char *text, int32_t left, int32_t top) {
    SheetCell *own = &canvas->cells[cell];
    if (own->note_count == MAX_CELL_NOTES)
        return false;
    own->notes[own->note_count] = (SheetNote){left, top};
    copy_printable(own->notes[own->note_count++].text, text);
    return true;
}

/* A space in front keeps the text from being read as anything else. */
static void put_text_op(Buffer *ops, const char *text, int32_t left, int32_t top, int level) {
    buffer_printf(ops, "  - {op: text, at: [%d, %d], color: %d, text: \" ", left - SHEET_LETTER_WIDTH, top,
                  level);
    for (; *text; text++) {
        if (strchr("{}\"\\", *text))
            buffer_putc(ops, (char)(*text == '{' || *text == '}' ? *text : '\\'));
        buffer_putc(ops, *text);
    }
    buffer_puts(ops, "\"}\n");
}

/* `rise` is how far the cell moves up, and `bottom` where its thumbnail then ends. */
static void put_cell_ops(Buffer *ops, const SheetCanvas *canvas, int32_t place, int32_t rise,
                         int32_t bottom) {
    const SheetCell *cell = &canvas->cells[place];
    int32_t indent = (canvas->side - (int32_t)strlen(cell->caption) * SHEET_LETTER_WIDTH) / 2;
    put_text_op(ops, cell->caption, MARGIN + place % canvas->columns * (canvas->side + MARGIN) + indent,
                bottom + CAPTION_GAP, INK_LEVEL);
    for (const SheetNote *note = cell->notes; note < cell->notes + cell->note_count; note++)
        put_text_op(ops, note->text, note->left, note->top - rise, 0);
}

/* Moves each row of cells up over the room that its tallest thumbnail leaves. */
static void close_up_rows(SheetCanvas *canvas, Buffer *caption_ops) {
    Surface *surface = &canvas->surface;
    int32_t bottom = MARGIN;
    for (int32_t first = 0, top = MARGIN; first < canvas->cell_count;
         first += canvas->columns, top += (canvas->side + BELOW_THUMBNAIL)) {
        int32_t end = MIN(first + canvas->columns, canvas->cell_count);
        int32_t tallest = 0;
        for (int32_t cell = first; cell < end; cell++)
            tallest = MAX(tallest, canvas->cells[cell].box.bottom - canvas->cells[cell].box.top);
        int32_t spare = canvas->side - tallest;
        for (int32_t cell = first; cell < end; cell++)
            put_cell_ops(caption_ops, canvas, cell, top + spare - bottom, bottom + tallest);
        memmove(surface_row(surface, bottom), surface_row(surface, top + spare),
                (size_t)((canvas->side + BELOW_THUMBNAIL) - spare) * (size_t)surface->pitch);
        bottom += (canvas->side + BELOW_THUMBNAIL) - spare;
    }
    surface->rows.bottom = surface->format.height = bottom;
}

static void keep_error(void *error, Severity severity, const Error *message) {
    if (severity == SEVERITY_ERROR)
        error_set(error, message->kind, NOWHERE, "%s", message->text);
}

/* The captions are a job like any other, whose first image starts as the thumbnails. */
bool sheet_canvas_write(SheetCanvas *canvas, Pool *pool, Writer out, Error *error) {
    Buffer ops = {0};
    Buffer text = {0};
    close_up_rows(canvas, &ops);
    buffer_printf(
        &text, "version: 2\nsinks: [{path: sheet.png}]\nops:\n  - {op: text, text: ' ', size: [%d, %d]}\n%s",
        canvas->surface.format.width, canvas->surface.format.height, buffer_text(&ops));
    Source source = {0};
    Job job = {0};
    Item item = {0};
    bool ok = (!(ops.failed || text.failed) || fail_memory(error)) &&
              source_from_bytes(&source, "sheet", text.bytes, text.size, error) &&
              job_load(&job, &source, NULL, 0, &(Reporter){keep_error, error}) &&
              item_load(&item, &job, 0, error) && item_prepare(&item, NULL, error);
    if (ok)
        item.scene.ops[0].picture = canvas->surface;
    ok = ok && render_one_file(&item, pool, out, error);
    item_free(&item);
    job_free(&job);
    source_free(&source);
    buffer_free(&text);
    buffer_free(&ops);
    return ok;
}
