#include "ops/resize.h"

#include "ops/core/registry.h"

enum { TO, FILTER };

static const FieldSpec FIELDS[] = {
    [TO] = {"to", FIELD_SIZE, "The new size.", .min = 1, .max = MAX_SIDE, .required = true},
    [FILTER] = {"filter", FIELD_CHOICE,
                "nearest takes one pixel, box the mean by area, bilinear the four around the centre.",
                .fallback = "box", CHOICES("nearest", "box", "bilinear")},
    {0},
};

static ResizeAxis make_axis(int32_t from, int32_t to) {
    int32_t common = greatest_common_divisor(from, to);
    return (ResizeAxis){from / common, to / common, from};
}

static bool prepare(OpContext *context) {
    ResizeArgs *resize = op_args(context, sizeof *resize);
    if (!resize)
        return false;
    Format *format = &context->format;
    Point to = context->fields[TO].point;
    *resize = (ResizeArgs){context->for_instances ? RESIZE_NEAREST : context->fields[FILTER].choice,
                           make_axis(format->width, (int32_t)to.x), make_axis(format->height, (int32_t)to.y)};
    format->width = (int32_t)to.x;
    format->height = (int32_t)to.y;
    return true;
}

static Rows input_rows(const void *args, Rows rows) {
    const ResizeArgs *resize = args;
    return (Rows){resize_taps(resize->filter, resize->y, rows.top).first,
                  resize_taps(resize->filter, resize->y, rows.bottom - 1).last + 1};
}

/* The images' outer edges coincide. */
static double rescaled(double coordinate, int32_t from, int32_t to) {
    return (coordinate + 0.5) * to / from - 0.5;
}

static Point map_point(const void *args, Point point) {
    const ResizeArgs *resize = args;
    return (Point){rescaled(point.x, resize->x.from, resize->x.to),
                   rescaled(point.y, resize->y.from, resize->y.to)};
}

static Point source_point(const void *args, Point point) {
    const ResizeArgs *resize = args;
    return (Point){rescaled(point.x, resize->x.to, resize->x.from),
                   rescaled(point.y, resize->y.to, resize->y.from)};
}

const OpSpec resize_op = {
    .name = "resize",
    .role = OP_FILTER,
    .help = "Scales its input to a new size.",
    .example = "{op: zone-plate, size: [800, 800]}\n{op: resize, to: [200, 200], filter: box}",
    .fields = FIELDS,
    .prepare = prepare,
    .filter = resize_filter,
    .traits = OP_MOVES_PIXELS | OP_KEEPS_AXES,
    .input_rows = input_rows,
    .map_point = map_point,
    .source_point = source_point,
};
