/* A pixel's phase is its column's plus its row's, and cos(a + b) = cos a cos b - sin a sin b. */
#include "ops/zone_plate.h"

#include "ops/core/estimates.h"
#include "pipeline/base/isa.h"

KERNEL_FN double turns_at(const ZonePlateArgs *plate, double offset) {
    return offset * offset * (plate->degrees_per_square / 360);
}

/* In levels. Far out, where a double holds few digits of a turn, that is the larger part. */
static double estimate_error(const ZonePlateArgs *plate, Box box) {
    double dx = MAX(plate->center_x - box.left, box.right - plate->center_x);
    double dy = MAX(plate->center_y - box.top, box.bottom - plate->center_y);
    double phase_error = (turns_at(plate, dx) + turns_at(plate, dy)) * 0x1p-49;
    return plate->middle * (4 * CLOSE_COSINE_ERROR + 7 * phase_error);
}

/* Down one column of planes. */
KERNEL_FN void paint_column_body(const ZonePlateArgs *plate, Brush brush, int32_t bottom, ptrdiff_t pitch) {
    int32_t count = brush.right - brush.left;
    _Alignas(64) double cosines[PLANE_LENGTH];
    _Alignas(64) double sines[PLANE_LENGTH];
    for (int32_t i = 0; i < count; i++) {
        double turns = turns_at(plate, brush.left + i - plate->center_x);
        cosines[i] = close_cosine(turns);
        sines[i] = close_cosine(turns - floor(turns) - 0.25);
    }
    double error = MIN(estimate_error(plate, (Box){brush.left, brush.y, brush.right, bottom}), 2);
    double low = plate->middle + 0.5 - error;
    Planes planes;
    planes_fill(&planes, count, color_gray(0));
    for (; brush.y < bottom; brush.y++, brush.pixels += pitch) {
        double turns = turns_at(plate, brush.y - plate->center_y);
        double cosine = plate->swing * close_cosine(turns);
        double sine = plate->swing * close_cosine(turns - floor(turns) - 0.25);
        for (int32_t i = 0; i < count; i++) {
            double least = cosines[i] * cosine - sines[i] * sine + low;
            planes.r[i] = (int32_t)least == (int32_t)(least + 2 * error) ? (int32_t)least : (int32_t)IN_DOUBT;
        }
        for (int32_t i = -1; (i = plane_find(planes.r, i + 1, count, IN_DOUBT)) < count;)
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
