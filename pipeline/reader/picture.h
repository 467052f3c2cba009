/* Reads image files: P1 to P7 and PNG, gzipped or not, told apart by content. Alpha is laid over black. */
#pragma once

#include "pipeline/base/error.h"
#include "pipeline/surface/surface.h"

#define MAX_PICTURE_NBYTES MIB(4096)

typedef struct PictureReader PictureReader;

/* Takes over `file` and reads from its offset on. `name` is for messages. NULL on an error. */
PictureReader *picture_open_file(int file, const char *name, Error *error);
PictureReader *picture_open(const char *path, Error *error);
Format picture_format(const PictureReader *reader);
/* The next row in the layout of image.h, valid until the next call; NULL on an error. */
const uint8_t *picture_read_row(PictureReader *reader, Error *error);
void picture_close(PictureReader *reader);

/* The whole image. The caller frees `pixels`. */
bool picture_load(const char *path, Surface *image, Error *error);
