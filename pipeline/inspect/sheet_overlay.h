/* Labels and masks, drawn over a cell's thumbnail. */
#pragma once

#include "pipeline/inspect/sheet_canvas.h"

typedef enum { SHEET_BOX, SHEET_SCALED_BOX, SHEET_SEEN_POINT, SHEET_HIDDEN_POINT } SheetLabelKind;

/* In pixels from the image's top left corner or, if it is scaled, in parts of its size. */
typedef struct {
    SheetLabelKind kind;
    double x, y, width, height;
    uint16_t number; /* picks the colour */
    char name[CAPTION_LENGTH + 1];
} SheetLabel;

/* Outlines each number's pixels. */
bool sheet_overlay_mask(SheetCanvas *canvas, size_t cell, const SheetImage *mask, Error *error);
/* `image` is the format of what the thumbnail shows. */
void sheet_overlay_labels(SheetCanvas *canvas, size_t cell, Format image, const SheetLabel *labels,
                          size_t count);
