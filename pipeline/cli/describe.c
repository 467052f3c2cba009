#include "pipeline/cli/describe.h"

#include "ops/core/op.h"

void describe_color(Buffer *out, Color color, Format format) {
    Layout layout = format.layout;
    buffer_printf(out, layout.type == IMAGE_RGB || layout.alpha ? "[%d" : "%d", color.r);
    if (layout.type == IMAGE_RGB)
        buffer_printf(out, ", %d, %d", color.g, color.b);
    if (layout.alpha)
        buffer_printf(out, ", %d", color_alpha(color, layout.maxval));
    buffer_puts(out, layout.type == IMAGE_RGB || layout.alpha ? "]" : "");
}

void describe_format(Buffer *out, Format format) {
    buffer_printf(out, "%d x %d %s", format.width, format.height,
                  format.layout.type == IMAGE_DATA ? "index dump" : IMAGE_TYPE_NAMES[format.layout.type]);
    buffer_puts(out, format.layout.alpha ? " with alpha" : "");
    if (format.layout.type == IMAGE_GRAY || format.layout.type == IMAGE_RGB)
        buffer_printf(out, ", maxval %d", format.layout.maxval);
}
