/* A contact sheet in the making: a grid of cells, each a thumbnail over a caption. Threads may fill different
 * cells at once. */
#pragma once

#include "pipeline/base/io.h"
#include "pipeline/base/pool.h"
#include "pipeline/surface/surface.h"

enum { MAX_SHEET_IMAGES = 2500, CAPTION_LENGTH = 26 };

typedef struct {
    int32_t height; /* of the thumbnail; 0 if there is none */
    char caption[CAPTION_LENGTH + 1];
} SheetCell;

typedef struct {
    Surface surface;
    SheetCell *cells;
    int32_t cell_count, columns;
} SheetCanvas;

/* An image that is read a row at a time, as it may be larger than memory. */
typedef struct {
    Format format;
    bool is_mask; /* so each number gets a colour */
    const uint8_t *(*next_row)(void *context, Error *error);
    void *context;
    int32_t largest; /* set to the largest first sample */
} SheetImage;

/* sheet_canvas_free follows either way. */
bool sheet_canvas_start(SheetCanvas *canvas, size_t cell_count, Error *error);
bool sheet_canvas_draw(SheetCanvas *canvas, size_t cell, SheetImage *image, Error *error);
void sheet_canvas_caption(SheetCanvas *canvas, size_t cell, const char *text);
/* As a PNG. Nothing more can be drawn after that. */
bool sheet_canvas_write(SheetCanvas *canvas, Pool *pool, Writer out, Error *error);
void sheet_canvas_free(SheetCanvas *canvas);
