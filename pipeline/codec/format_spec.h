/* What a file format declares. A new one is a format_*.c file that defines a FormatSpec, and a line in
 * formats.def; format_npy.c is the shortest example.
 *
 * An image file is a header and then its raster, which the back ends pack from a Raster's description. If the
 * format has a framing, the raster is deflated inside that, after the header. Otherwise ".gz" on the path
 * deflates both. */
#pragma once

#include "pipeline/codec/framing.h"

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
    int zlib_level; /* 0 for our own encoder */
    int encoder;    /* 1 or 2, by the job's version */
} FileFormat;

typedef enum { HOLDS_IMAGE, HOLDS_TABLE, HOLDS_LABELS } FileContent;

typedef struct {
    FileContent holds;
    bool gathers; /* one file holds many items */
    bool has_ascii;
    bool is_picture; /* that our readers take */
    const Framing *framing;
    /* Images only. The raster starts out as the pixels' bytes in memory. Fails if the file cannot hold them.
     */
    bool (*describe_raster)(FileFormat file, Format image, Raster *raster, Error *error);
    void (*put_header)(FileFormat file, Format image, const Raster *raster, Buffer *out);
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
