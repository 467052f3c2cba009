/* The content of a file that gathers items. Each item gives one entry, and the format's GatherStyle says how
 * entries are joined:
 *
 *     style    an entry                                  the file
 *     lines    {"index": 7, ...}                         the entries
 *     frames   a header line, then one frame             the header, which all must share, then the frames
 *     COCO     {"id": 8, ...}                            the sink's opening, then a list of the first lines
 * as
 *              {"image_id": 8, ...} for each object      "images", and one of the others as "annotations"
 *
 * A reader gives the entries back. That is how --only keeps those of other items, and how `merge` joins the
 * shards' parts, each of which is a whole file of the same format. */
#pragma once

#include "pipeline/codec/container.h"
#include "pipeline/output/out_file.h"
#include "pipeline/output/spool.h"
#include "pipeline/reader/byte_stream.h"

/* Zeroed at first; may be started again and again. */
typedef struct {
    OutFile file;
    Container container;
    uint64_t entry_count;
    Buffer header;     /* of frames */
    Spool annotations; /* of COCO */
} GatherWriter;

/* `opening` is for COCO. */
bool gather_writer_start(GatherWriter *writer, Folder *folder, const char *path, FileFormat format,
                         const char *opening, Pool *pool, Error *error);
bool gather_writer_put(GatherWriter *writer, const uint8_t *entry, size_t nbytes, Error *error);
/* The caller then closes `file`. */
bool gather_writer_finish(GatherWriter *writer, Error *error);
void gather_writer_free(GatherWriter *writer);

#define NO_ENTRY UINT64_MAX

typedef struct {
    Buffer entry;
    uint64_t index; /* of its item; 0 for a frame, which does not say; NO_ENTRY after the last */
    Buffer opening; /* or the frames' header */

    const char *path;
    FileKind kind;
    ByteStream streams[2]; /* the second runs through COCO's annotations */
    int stream_count;
    Buffer annotation; /* the next one */
} GatherReader;

/* Reads the first entry too. gather_reader_close follows either way. */
bool gather_reader_open(GatherReader *reader, int parent, const char *name, const char *path, FileKind kind,
                        Error *error);
bool gather_reader_next(GatherReader *reader, Error *error);
/* Takes a zeroed one too. */
void gather_reader_close(GatherReader *reader);

/* What stands between COCO's opening and its two lists, and after them. */
#define COCO_IMAGES ", \"images\": ["
#define COCO_ANNOTATIONS "\n], \"annotations\": ["
#define COCO_CLOSING "\n]}\n"

/* With its line end. */
static inline size_t first_line_nbytes(const uint8_t *bytes, size_t nbytes) {
    const uint8_t *end = memchr(bytes, '\n', nbytes);
    return end ? (size_t)(end - bytes) + 1 : nbytes;
}
