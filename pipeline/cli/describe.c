#include "pipeline/cli/describe.h"

#include "ops/core/op.h"

void describe_color(Buffer *out, Color color, Format format) {
    if (format.layout.type == IMAGE_RGB)
        buffer_printf(out, "[%d, %d, %d]", color.r, color.g, color.b);
    else
        buffer_printf(out, "%d", color.r);
}

void describe_format(Buffer *out, Format format) {
    buffer_printf(out, "%d x %d %s", format.width, format.height,
                  format.layout.type == IMAGE_DATA ? "index dump" : IMAGE_TYPE_NAMES[format.layout.type]);
    if (format.layout.type == IMAGE_GRAY || format.layout.type == IMAGE_RGB)
        buffer_printf(out, ", maxval %d", format.layout.maxval);
}
