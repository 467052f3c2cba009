/* A contact sheet in the making: a grid of cells, each a thumbnail over a caption. Threads may fill different
 * cells at once. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/base/pool.h"
#include "pipeline/surface/surface.h"

enum { MAX_SHEET_IMAGES = 2500, CAPTION_LENGTH = 26, MAX_CELL_NOTES = 16 };
enum { SHEET_SIDE = 160, LABELLED_SHEET_SIDE = 320, SHEET_LETTER_WIDTH = 6, SHEET_LINE_HEIGHT = 10 };

/* Black text on a thumbnail. */
typedef struct {
    int32_t left, top;
    char text[CAPTION_LENGTH + 1];
} SheetNote;

typedef struct {
    Box box; /* of the thumbnail; all 0 if there is none */
    char caption[CAPTION_LENGTH + 1];
    SheetNote notes[MAX_CELL_NOTES];
    int32_t note_count;
} SheetCell;

typedef struct {
    Surface surface;
    SheetCell *cells;
    int32_t cell_count, columns;
    int32_t side; /* of a thumbnail, at most */
} SheetCanvas;

/* An image that is read a row at a time, as it may be larger than memory. */
typedef struct {
    Format format;
    bool is_mask; /* so each number gets a colour */
    const uint8_t *(*next_row)(void *context, Error *error);
    void *context;
} SheetImage;

/* sheet_canvas_free follows either way. */
bool sheet_canvas_start(SheetCanvas *canvas, size_t cell_count, int32_t side, Error *error);
bool sheet_canvas_draw(SheetCanvas *canvas, size_t cell, const SheetImage *image, Error *error);
void sheet_canvas_caption(SheetCanvas *canvas, size_t cell, const char *text);
/* False if the cell has its fill of them. */
bool sheet_canvas_note(SheetCanvas *canvas, size_t cell, const char *text, int32_t left, int32_t top);
Color sheet_number_color(int32_t number);
/* As a PNG. Nothing more can be drawn after that. */
bool sheet_canvas_write(SheetCanvas *canvas, Pool *pool, Writer out, Error *error);
void sheet_canvas_free(SheetCanvas *canvas);
