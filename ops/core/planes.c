#include "ops/core/planes.h"

#include "pipeline/base/isa.h"

KERNEL_FN void store_as(const Planes *restrict planes, ptrdiff_t count, uint8_t *restrict pixels,
                        Layout layout) {
    for (ptrdiff_t i = 0; i < count; i++)
        pixel_store(pixels + i * layout.pixel_nbytes, layout,
                    (Color){planes->r[i], planes->g[i], planes->b[i], layout.alpha ? planes->a[i] : 0});
}

/* Without alpha a store does not depend on the maxval, so four constant layouts stand for all. */
AVX2_FN static void store_avx2(const Planes *planes, ptrdiff_t count, uint8_t *pixels, Layout layout) {
    if (layout.type == IMAGE_RGB && layout.sample == SAMPLE_U8)
        store_as(planes, count, pixels, layout_make(IMAGE_RGB, 255, false));
    else if (layout.type == IMAGE_RGB)
        store_as(planes, count, pixels, layout_make(IMAGE_RGB, MAX_MAXVAL, false));
    else if (layout.sample == SAMPLE_U8)
        store_as(planes, count, pixels, layout_make(IMAGE_GRAY, 255, false));
    else
        store_as(planes, count, pixels, layout_make(IMAGE_GRAY, MAX_MAXVAL, false));
}

void planes_store(const Planes *planes, ptrdiff_t count, uint8_t *pixels, Layout layout) {
    if (isa_has_avx2() && !layout.alpha)
        store_avx2(planes, count, pixels, layout);
    else
        store_as(planes, count, pixels, layout);
}
