#include "ops/gradient.h"

#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { KIND, COLORS, STOPS, FROM, TO, CENTER, RADIUS };

static const FieldSpec FIELDS[] = {
    [KIND] = {"kind", FIELD_CHOICE, "By default linear with colors, and axes without.",
              CHOICES("axes", "linear", "radial", "corners")},
    [COLORS] = {"colors", FIELD_COLORS,
                "Two or more, black and white by default; for corners: top left, top right, bottom left, "
                "bottom right."},
    [STOPS] = {"stops", FIELD_NUMBERS, "Where each colour lies, in rising order; evenly spaced by default.",
               .min = 0, .max = 1},
    [FROM] = {"from", FIELD_POINT, "Where a linear ramp starts; the top left pixel by default.", ANYWHERE},
    [TO] = {"to", FIELD_POINT, "Where a linear ramp ends; the bottom left pixel by default.", ANYWHERE},
    [CENTER] = {"center", FIELD_POINT, "Where a radial ramp starts; the image's centre by default.",
                ANYWHERE},
    [RADIUS] = {"radius", FIELD_NUMBER, "Where a radial ramp ends; the farthest corner by default.",
                .min = 1e-3, .max = MAX_COORDINATE},
    {0},
};

static double level_of(const GradientArgs *gradient, Color color, int channel) {
    const int32_t samples[] = {color.r, color.g, color.b, 1};
    return (double)samples[channel] *
           (gradient->translucent ? color_alpha(color, gradient->format.layout.maxval) : 1);
}

static GradientSegment make_segment(const GradientArgs *gradient, Color from, Color to, double start,
                                    double length) {
    GradientSegment segment = {.start = start};
    bool is_step = length < 1e-12;
    for (int channel = 0; channel < 4; channel++) {
        segment.base[channel] = level_of(gradient, is_step ? to : from, channel);
        segment.slope[channel] =
            is_step ? 0 : (level_of(gradient, to, channel) - segment.base[channel]) / length;
    }
    return segment;
}

static bool prepare_corners(OpContext *context, GradientArgs *gradient) {
    const FieldValue *colors = &context->fields[COLORS];
    if (!colors->given || colors->count != 4)
        return op_fail(context, COLORS,
                       "a corners gradient needs four colors: top left, top right, bottom left, "
                       "bottom right");
    GradientSegment *rows = (GradientSegment *)(gradient + 1);
    for (size_t i = 0; i < 2; i++)
        rows[i] = make_segment(gradient, colors->colors[2 * i], colors->colors[2 * i + 1], 0,
                               MAX(context->format.width - 1, 1));
    gradient->axis_y = 1.0 / MAX(context->format.height - 1, 1);
    return true;
}

/* Both return the position at which the ramp ends. */
static double aim_linear(const OpContext *context, GradientArgs *gradient) {
    const FieldValue *fields = context->fields;
    Point from = fields[FROM].given ? fields[FROM].point : (Point){0, 0};
    Point to = fields[TO].given ? fields[TO].point : (Point){0, MAX(context->format.height - 1, 1)};
    gradient->origin_x = from.x;
    gradient->origin_y = from.y;
    gradient->axis_x = to.x - from.x;
    gradient->axis_y = to.y - from.y;
    return gradient->axis_x * gradient->axis_x + gradient->axis_y * gradient->axis_y;
}

static double aim_radial(const OpContext *context, GradientArgs *gradient) {
    const FieldValue *fields = context->fields;
    Point last = {context->format.width - 1, context->format.height - 1};
    Point center = fields[CENTER].given ? fields[CENTER].point : (Point){last.x / 2, last.y / 2};
    gradient->origin_x = center.x;
    gradient->origin_y = center.y;
    double dx = MAX(center.x, last.x - center.x);
    double dy = MAX(center.y, last.y - center.y);
    return fields[RADIUS].given ? fields[RADIUS].number : MAX(sqrt(dx * dx + dy * dy), 0.5);
}

/* 0.07 * 10000 is a hair above 700 in doubles, which would start a hard step one pixel late. */
static double stop_position(double stop, double end) {
    double position = stop * end;
    double tidy = round_half_up(position * 65536) / 65536;
    return fabs(position - tidy) <= position * 0x1p-50 ? tidy : position;
}

static bool prepare_ramp(OpContext *context, GradientArgs *gradient, uint32_t count) {
    const FieldValue *stops = &context->fields[STOPS];
    Color plain[] = {color_convert(color_gray(0), 1, context->format.layout),
                     color_convert(color_gray(1), 1, context->format.layout)};
    const Color *colors = context->fields[COLORS].given ? context->fields[COLORS].colors : plain;
    if (count < 2)
        return op_fail(context, COLORS, "a gradient needs at least two colors; fill paints one");
    if (stops->given && stops->count != count)
        return op_fail(context, STOPS, "there are %u stops for %u colors; give one for each", stops->count,
                       count);
    double end =
        gradient->kind == GRADIENT_RADIAL ? aim_radial(context, gradient) : aim_linear(context, gradient);
    if (end < 1e-6)
        return op_fail(context, TO, "from and to are the same point, so the gradient has no direction");
    GradientSegment *segments = (GradientSegment *)(gradient + 1);
    double start = gradient->first = stops->given ? stop_position(stops->numbers[0], end) : 0;
    /* The first colour holds before a hard step, which needs a segment of its own. */
    if (stops->given && (stops->numbers[1] - stops->numbers[0]) * end < 1e-12)
        segments[gradient->segment_count++] = make_segment(gradient, colors[0], colors[0], start, 0);
    for (uint32_t i = 1; i < count; i++) {
        double stop = stops->given ? stop_position(stops->numbers[i], end) : end * i / (count - 1);
        if (stop < start)
            return op_fail(context, STOPS, "stops must be in rising order");
        segments[gradient->segment_count++] =
            make_segment(gradient, colors[i - 1], colors[i], start, stop - start);
        start = gradient->last = stop;
    }
    return true;
}

static bool check_fields_apply(OpContext *context, int kind) {
    static const unsigned TAKES[] = {
        [GRADIENT_AXES] = 0,
        [GRADIENT_LINEAR] = 1 << COLORS | 1 << STOPS | 1 << FROM | 1 << TO,
        [GRADIENT_RADIAL] = 1 << COLORS | 1 << STOPS | 1 << CENTER | 1 << RADIUS,
        [GRADIENT_CORNERS] = 1 << COLORS,
    };
    /* A job that names the kind may be sweeping it, and so carry every kind's fields. */
    for (int field = COLORS; field <= RADIUS && !context->fields[KIND].given; field++)
        if (context->fields[field].given && !(TAKES[kind] >> field & 1))
            return op_fail(context, field, "%s needs kind: %s", FIELDS[field].name,
                           field >= CENTER ? "radial" : "linear, or colors");
    return true;
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    int usual_kind = fields[COLORS].given ? GRADIENT_LINEAR : GRADIENT_AXES;
    int kind = fields[KIND].given ? fields[KIND].choice : usual_kind;
    uint32_t count = fields[COLORS].given ? fields[COLORS].count : 2;
    GradientArgs *gradient = op_args(context, sizeof *gradient + count * sizeof(GradientSegment));
    if (!gradient || !check_fields_apply(context, kind))
        return false;
    gradient->format = context->format;
    gradient->kind = kind;
    gradient->translucent = kind != GRADIENT_AXES && fields[COLORS].given &&
                            any_translucent(fields[COLORS].colors, count, context->format.layout.maxval);
    context->mark->flags |= gradient->translucent ? 0 : MARK_COVERS;
    gradient->half = 0.5 + context->format.layout.maxval * count * 0x1p-50;
    if (kind == GRADIENT_CORNERS)
        return prepare_corners(context, gradient);
    if (kind != GRADIENT_AXES)
        return prepare_ramp(context, gradient, count);
    gradient->axis_x = 1.0 / context->format.width;
    gradient->axis_y = 1.0 / context->format.height;
    return true;
}

CPU_PAINTER_BY_HAND(gradient)

const OpSpec gradient_op = {
    .name = "gradient",
    .role = OP_PATTERN,
    .help = "Paints a ramp of colours.",
    .example = "{op: gradient, size: [320, 200], colors: [navy, orange, white], to: [319, 199]}",
    .fields = FIELDS,
    .prepare = prepare,
    .paint = gradient_paint,
};
