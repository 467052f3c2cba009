/* NumPy's array file, version 1.0: height x width, or height x width x channels, of the samples as drawn. */
#include "pipeline/codec/format_spec.h"

enum { HEADER_ALIGNMENT = 64 };

static void put_header(FileFormat file, Format image, const Raster *raster, Buffer *out) {
    static const char START[] = "\x93NUMPY\x01\0\0"; /* its last two bytes become the length of the rest */
    (void)file;
    buffer_append(out, START, sizeof START);
    buffer_printf(out, "{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d",
                  raster->sample_bits == 8 ? "|u1" : "<u2", image.height, image.width);
    if (raster->channels > 1)
        buffer_printf(out, ", %d", raster->channels);
    buffer_puts(out, "), }");
    buffer_printf(out, "%*s", (int)(HEADER_ALIGNMENT - out->size % HEADER_ALIGNMENT), "\n");
    if (!out->failed)
        out->bytes[sizeof START - 2] = (uint8_t)(out->size - sizeof START);
}

const FormatSpec npy_format = {HOLDS_IMAGE, .is_picture = true, .put_header = put_header};
