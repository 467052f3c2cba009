#include "ops/core/planes.h"

#include "ops/core/constant_layout.h"
#include "pipeline/base/isa.h"

KERNEL_FN void load_as(Planes *restrict planes, ptrdiff_t count, const uint8_t *restrict pixels,
                       Layout layout) {
    for (ptrdiff_t i = 0; i < count; i++) {
        Color color = pixel_load(pixels + i * layout.pixel_nbytes, layout);
        planes->r[i] = color.r;
        if (layout.type == IMAGE_RGB) {
            planes->g[i] = color.g;
            planes->b[i] = color.b;
        }
        if (layout.alpha)
            planes->a[i] = color.a;
    }
}

KERNEL_FN void store_as(const Planes *restrict planes, ptrdiff_t count, uint8_t *restrict pixels,
                        Layout layout) {
    bool rgb = layout.type == IMAGE_RGB;
    for (ptrdiff_t i = 0; i < count; i++)
        pixel_store(pixels + i * layout.pixel_nbytes, layout,
                    (Color){planes->r[i], rgb ? planes->g[i] : 0, rgb ? planes->b[i] : 0,
                            layout.alpha ? planes->a[i] : 0});
}

KERNEL_FN void load_body(Planes *planes, ptrdiff_t count, const uint8_t *pixels,
                         Layout layout){WITH_CONSTANT_LAYOUT(layout, load_as, planes, count, pixels)}

KERNEL_FN void store_body(const Planes *planes, ptrdiff_t count, uint8_t *pixels,
                          Layout layout){WITH_CONSTANT_LAYOUT(layout, store_as, planes, count, pixels)}

ISA_CLONES(load, (Planes * planes, ptrdiff_t count, const uint8_t *pixels, Layout layout),
           (planes, count, pixels, layout))
    ISA_CLONES(store, (const Planes *planes, ptrdiff_t count, uint8_t *pixels, Layout layout),
               (planes, count, pixels, layout))

        void planes_load(Planes *planes, ptrdiff_t count, const uint8_t *pixels, Layout layout) {
    load(planes, count, pixels, layout);
}

void planes_store(const Planes *planes, ptrdiff_t count, uint8_t *pixels, Layout layout) {
    store(planes, count, pixels, layout);
}
