/* What a file format declares. A new one is a format_*.c file that defines a FormatSpec, and a line in
 * formats.def; format_npy.c is the shortest example.
 *
 * An image file is a header and then its raster, which the back ends pack from a Raster's description. If the
 * format has a framing, the raster is deflated inside that, after the header. Otherwise ".gz" on the path
 * deflates both. */
#pragma once

#include "ops/core/op.h"
#include "pipeline/codec/framing.h"

enum { MAX_FORMAT_FIELDS = 4 };

typedef enum {
#define FORMAT(kind, extension, spec) kind,
#include "pipeline/codec/formats.def"
#undef FORMAT
} FileKind;

extern const char *const FILE_EXTENSIONS[]; /* by kind; ends with NULL */

/* A format, and what a sink has chosen within it. */
typedef struct {
    FileKind kind;
    bool gzip, ascii, line_per_row;
    int zlib_level;                    /* 0 for our own encoder */
    int encoder;                       /* 1 or 2, by the job's version */
    double options[MAX_FORMAT_FIELDS]; /* the values of the format's own fields; of a choice, its place */
} FileFormat;

typedef enum { HOLDS_IMAGE, HOLDS_TABLE, HOLDS_LABELS } FileContent;

/* How the items are joined in a file that gathers them; see pipeline/output/gathered.h. */
typedef enum { GATHER_LINES, GATHER_FRAMES, GATHER_COCO } GatherStyle;

typedef struct {
    FileContent holds;
    bool gathers; /* always; otherwise only if the sink asks for it */
    GatherStyle gather_style;
    const FieldSpec *fields; /* numbers and choices that its sinks take besides; may be NULL */
    bool has_ascii;
    bool is_picture; /* that our readers take */
    const Framing *framing;
    /* Images only. The raster starts out as the pixels' bytes in memory. Fails if the file cannot hold them.
     */
    bool (*describe_raster)(FileFormat file, Format image, Raster *raster, Error *error);
    void (*put_header)(FileFormat file, Format image, const Raster *raster, Buffer *out);
    /* Frames only. Each is made on the host, from the whole image. */
    void (*put_frame)(FileFormat file, const Surface *image, Buffer *out);
    size_t (*frame_nbytes)(FileFormat file, Format image);
    size_t (*stored_frame_nbytes)(const char *header);
} FormatSpec;

#define FORMAT(kind, extension, spec) extern const FormatSpec spec;
#include "pipeline/codec/formats.def"
#undef FORMAT

/* For describe_raster: rows of `channels` samples up to `maxval`, in `sample_bits` each, high bits first. */
static inline void raster_set_samples(Raster *raster, Format image, int channels, int maxval,
                                      int sample_bits) {
    raster->maxval = (uint16_t)maxval;
    raster->channels = (uint8_t)channels;
    raster->sample_bits = (uint8_t)sample_bits;
    raster->verbatim = sample_bits == 8 && channels == image.layout.channels &&
                       maxval == image.layout.maxval && !raster->inverts;
    raster->row_samples = (uint32_t)image.width * raster->channels;
    raster->row_length = (raster->row_samples * raster->sample_bits + 7) / 8;
}
