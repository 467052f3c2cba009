/* Between gray and RGB images, a plane at a time. */
#include "ops/convert.h"

#include "ops/core/cpu_kernel.h"

/* rescale_sample with no division: the further half keeps the product's floor exact. */
KERNEL_FN void rescale_plane(int32_t *plane, int32_t count, int32_t from, int32_t to) {
    int32_t half = from / 2;
    double reciprocal = 1.0 / from;
    for (int32_t i = 0; from != to && i < count; i++)
        plane[i] = (int32_t)(((double)plane[i] * to + (half + 0.5)) * reciprocal);
}

KERNEL_FN void convert_planes_body(const ConvertArgs *convert, Layout from, Planes *restrict planes,
                                   int32_t count) {
    Layout to = convert->layout;
    for (int channel = 0; channel < from.channels - from.alpha; channel++) {
        int32_t *plane = planes->channels[channel];
        if (convert->transfer == TRANSFER_NONE)
            rescale_plane(plane, count, from.maxval, to.maxval);
        else
            for (int32_t i = 0; i < count; i++)
                plane[i] = transferred_sample(convert, plane[i], from.maxval);
    }
    if (from.alpha)
        rescale_plane(planes->a, count, from.maxval, to.maxval);
    for (int32_t i = 0; to.alpha && !from.alpha && i < count; i++)
        planes->a[i] = MAX_MAXVAL;
    for (int32_t i = 0; from.type == IMAGE_RGB && to.type == IMAGE_GRAY && i < count; i++)
        planes->r[i] = color_luma(color_make(planes->r[i], planes->g[i], planes->b[i]));
    for (int32_t i = 0; from.type == IMAGE_GRAY && to.type == IMAGE_RGB && i < count; i++)
        planes->g[i] = planes->b[i] = planes->r[i];
}

ISA_CLONES(convert_planes, (const ConvertArgs *convert, Layout from, Planes *planes, int32_t count),
           (convert, from, planes, count))

bool convert_filter(const void *args, const Surface *inputs, const Surface *target, Rows rows) {
    Layout from = inputs->format.layout;
    Layout to = target->format.layout;
    int32_t width = target->format.width;
    if (from.type == IMAGE_BIT || to.type == IMAGE_BIT || (from.alpha && !to.alpha)) {
        filter_pixels(convert_pixel, args, inputs, target, (Box){0, rows.top, width, rows.bottom});
        return true;
    }
    Planes planes;
    for (int32_t y = rows.top; y < rows.bottom; y++) {
        for (int32_t x = 0; x < width; x += PLANE_LENGTH) {
            int32_t count = MIN(PLANE_LENGTH, width - x);
            planes_load(&planes, count, surface_pixel(inputs, x, y), from);
            convert_planes(args, from, &planes, count);
            planes_store(&planes, count, surface_pixel(target, x, y), to);
        }
    }
    return true;
}
