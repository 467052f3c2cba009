/* A pixel's phase is its column's plus its row's, and cos(a + b) = cos a cos b - sin a sin b. */
#include "ops/zone_plate.h"

#include "ops/core/estimates.h"
#include "pipeline/base/isa.h"

KERNEL_FN double turns_at(const ZonePlateArgs *plate, double offset) {
    return offset * offset * (plate->degrees_per_square / 360);
}

KERNEL_FN uint32_t phase_of(double turns) {
    return 2 * (uint32_t)(int32_t)((turns - floor(turns) - 0.5) * 0x1p31) + 2 * QUARTER_TURN;
}

/* In levels. Far out, where a double holds few digits of a turn, that is the larger part. */
static float estimate_error(const ZonePlateArgs *plate, Box box) {
    double dx = MAX(plate->center_x - box.left, box.right - plate->center_x);
    double dy = MAX(plate->center_y - box.top, box.bottom - plate->center_y);
    double phase_error = (turns_at(plate, dx) + turns_at(plate, dy)) * 0x1p-49;
    return (float)(plate->middle * (2 * COSINE_ERROR + 7 * phase_error));
}

/* Down one column of planes. */
KERNEL_FN void paint_column_body(const ZonePlateArgs *plate, Brush brush, int32_t bottom, ptrdiff_t pitch) {
    int32_t count = brush.right - brush.left;
    _Alignas(64) float cosines[PLANE_LENGTH];
    _Alignas(64) float sines[PLANE_LENGTH];
    for (int32_t i = 0; i < count; i++) {
        uint32_t phase = phase_of(turns_at(plate, brush.left + i - plate->center_x));
        cosines[i] = estimate_cosine(phase);
        sines[i] = estimate_cosine(phase - QUARTER_TURN);
    }
    float error = estimate_error(plate, (Box){brush.left, brush.y, brush.right, bottom});
    float swing = (float)plate->swing;
    int32_t base = (int32_t)(plate->middle + 0.5);
    float fraction = (float)(plate->middle + 0.5 - base);
    Planes planes;
    planes_fill(&planes, count, color_gray(0));
    for (; brush.y < bottom; brush.y++, brush.pixels += pitch) {
        uint32_t phase = phase_of(turns_at(plate, brush.y - plate->center_y));
        float cosine = swing * estimate_cosine(phase);
        float sine = swing * estimate_cosine(phase - QUARTER_TURN);
        for (int32_t i = 0; i < count; i++)
            planes.r[i] = base + sure_floor(cosines[i] * cosine - sines[i] * sine + fraction, error);
        for (int32_t i = -1; (i = plane_find(planes.r, i + 1, count, base + IN_DOUBT)) < count;)
            planes.r[i] = shade_zone_plate(plate, &brush, brush.left + i).r;
        for (int32_t i = 0; brush.layout.type == IMAGE_RGB && i < count; i++)
            planes.g[i] = planes.b[i] = planes.r[i];
        planes_store(&planes, count, brush.pixels, brush.layout);
    }
}

ISA_CLONES(paint_column, (const ZonePlateArgs *plate, Brush brush, int32_t bottom, ptrdiff_t pitch),
           (plate, brush, bottom, pitch))

void zone_plate_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    for (int32_t x = brush->left; x < brush->right; x += PLANE_LENGTH)
        paint_column(args, brush_part(brush, x, MIN(x + PLANE_LENGTH, brush->right)), bottom, pitch);
}
