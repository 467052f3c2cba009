/* Reads image files: P1 to P7, PNG, JPEG, .npy and .y4m, gzipped or not, told apart by content. Alpha comes
 * as it is. */
#pragma once

#include "pipeline/base/error.h"
#include "pipeline/surface/surface.h"

#define MAX_PICTURE_NBYTES MIB(4096)
#define TO_END_OF_FILE UINT64_MAX

typedef struct PictureReader PictureReader;

/* These read the header, and return NULL on an error. `name` is for messages. */
PictureReader *picture_open(const char *path, Error *error);
/* Takes over `file`, and reads at most `nbytes` from its offset on. */
PictureReader *picture_open_file(int file, uint64_t nbytes, const char *name, Error *error);
PictureReader *picture_open_memory(const uint8_t *bytes, size_t nbytes, const char *name, Error *error);
void picture_close(PictureReader *reader);

Format picture_format(const PictureReader *reader);
const char *picture_name(const PictureReader *reader);
/* The next row, valid until the next call; NULL on an error. */
const uint8_t *picture_read_row(PictureReader *reader, Error *error);
/* All the rows. The caller frees `pixels`. */
bool picture_read_whole(PictureReader *reader, Surface *image, Error *error);

/* After the last row: whether another image follows, as in a netpbm stream. */
bool picture_has_next(const PictureReader *reader);
/* Reads that image's header. */
bool picture_start_next(PictureReader *reader, Error *error);
/* After the last row: what the file holds that the rows do not show, as "it is an animated PNG"; or NULL. */
const char *picture_omission(const PictureReader *reader);

/* Of a video, what its code values are, as "10-bit limited-range Y'CbCr"; NULL for any other file. */
const char *picture_coding(const PictureReader *reader);
/* A video's rows then hold those values in place of RGB. */
void picture_keep_codes(PictureReader *reader);
/* Before any row of a video's frame is read. */
bool picture_skip_frames(PictureReader *reader, uint64_t count, Error *error);
