#include "ops/ellipse.h"

#include "ops/core/chord_painter.h"
#include "ops/core/ellipse_contour.h"
#include "ops/core/registry.h"
#include "pipeline/base/arithmetic.h"

static const FieldSpec FIELDS[] = {
    [ELLIPSE_CENTER] = {"center", FIELD_POINT, "The middle.", ANYWHERE, .required = true},
    [ELLIPSE_RADIUS] = {"radius", FIELD_PAIR, "One for a circle, or one along x and one along y.", ANY_LENGTH,
                        .required = true},
    [ELLIPSE_ANGLE] = ANGLE_FIELD,
    [ELLIPSE_WIDTH] =
        {"width", FIELD_NUMBER,
         "Draws an outline of this thickness; in version 1, the ring between the radii less and plus "
         "half of it.",
         ANY_LENGTH},
    {0},
};

/* Under an affine map the half-axes become two vectors u and v, and the ellipse is u cos t + v sin t. */
static Oval make_mapped_oval(const Transform *map, Point radius, double growth, double degrees,
                             Point *extent) {
    double sine = exact_sin(degrees);
    double cosine = exact_cos(degrees);
    double a = MAX(radius.x + growth, 0) * SUBPIXELS;
    double b = MAX(radius.y + growth, 0) * SUBPIXELS;
    const double(*m)[3] = map->m;
    Point u = {a * (m[0][0] * cosine + m[0][1] * sine), a * (m[1][0] * cosine + m[1][1] * sine)};
    Point v = {b * (m[0][1] * cosine - m[0][0] * sine), b * (m[1][1] * cosine - m[1][0] * sine)};
    double reach = u.y * u.y + v.y * v.y;
    double area = fabs(u.x * v.y - u.y * v.x);
    *extent = (Point){sqrt(u.x * u.x + v.x * v.x) / SUBPIXELS, sqrt(reach) / SUBPIXELS};
    return area > 0 && reach > 0 ? (Oval){(u.x * u.y + v.x * v.y) / reach, area, reach, reach} : (Oval){0};
}

KERNEL_FN DiscArgs place(OpContext *context, Point center, Point extent, double reach) {
    op_set_bounds(context, (Point){center.x - extent.x, center.y - extent.y},
                  (Point){center.x + extent.x, center.y + extent.y});
    return disc_at(center, reach);
}

KERNEL_FN bool prepare_disc(OpContext *context, Point center, double radius) {
    DiscArgs *disc = op_args(context, sizeof *disc);
    if (!disc)
        return false;
    *disc = place(context, center, (Point){radius, radius}, disc_reach(radius));
    return true;
}

static Interval pixels_in_oval(const Oval *oval, const DiscArgs *disc, int32_t y) {
    Interval chord = oval_chord(oval, disc->center_x, (double)((int64_t)y * SUBPIXELS - disc->center_y));
    return interval_make(first_pixel_from(chord.start), first_pixel_from(chord.end));
}

/* Whether a pixel of the hole has one beside, above or below it that is outside the ring. */
static bool ring_is_open(const EllipseArgs *ring, Box bounds) {
    for (int32_t y = bounds.top; y < bounds.bottom; y++) {
        Interval hole = interval_clip(pixels_in_oval(&ring->hole, &ring->disc, y),
                                      interval_make(bounds.left, bounds.right));
        for (int32_t dy = -1; hole.start < hole.end && dy <= 1; dy++) {
            Interval outer = pixels_in_oval(&ring->outer, &ring->disc, y + dy);
            if (outer.start > hole.start - !dy || outer.end < hole.end + !dy)
                return true;
        }
    }
    return false;
}

/* A ring between two ellipses is thinnest about where the squares of its normal's parts are as b to a. */
static void warn_if_uneven(OpContext *context, const EllipseArgs *ring) {
    double a = context->fields[ELLIPSE_RADIUS].point.x;
    double b = context->fields[ELLIPSE_RADIUS].point.y;
    double half = context->fields[ELLIPSE_WIDTH].number / 2;
    double loss =
        sqrt(a * b) + half - sqrt(((a + half) * (a + half) * b + (b + half) * (b + half) * a) / (a + b));
    if (MIN(a, b) > half)
        loss += sqrt(((a - half) * (a - half) * b + (b - half) * (b - half) * a) / (a + b)) -
                (sqrt(a * b) - half);
    double scale = transform_stretch(context->transform, context->fields[ELLIPSE_CENTER].point);
    bool uneven = loss * scale > 0.5 || (loss > 0.2 * half && loss * scale > 0.05);
    bool may_break = ring && !(context->mark->flags & MARK_ANTIALIAS) && 2 * half * scale >= 1 &&
                     (2 * half - loss) * scale < 1;
    if (uneven || (may_break && ring_is_open(ring, context->mark->bounds)))
        context->warning =
            "this outline is uneven or has gaps, as in version 1 it lies between two ellipses; "
            "version: 2 draws it at an even width";
}

/* `map` is affine or NULL, and `center` has been through it. */
static bool prepare_ovals(OpContext *context, const Transform *map, Point center) {
    const FieldValue *fields = context->fields;
    Point radius = fields[ELLIPSE_RADIUS].point;
    double degrees = fields[ELLIPSE_ANGLE].number;
    double half = fields[ELLIPSE_WIDTH].given ? fields[ELLIPSE_WIDTH].number / 2 : 0;
    Point extent;
    Oval hole = {0};
    if (fields[ELLIPSE_WIDTH].given)
        hole = map ? make_mapped_oval(map, radius, -half, degrees, &extent)
                   : make_oval(radius, -half, degrees, &extent);
    Oval outer = map ? make_mapped_oval(map, radius, half, degrees, &extent)
                     : make_oval(radius, half, degrees, &extent);
    if (!(MAX(extent.x, extent.y) <= 4 * MAX_COORDINATE))
        return fail_at(context->error, context->transform_at,
                       "the transform gives the ellipse a radius of over 4e9 pixels");
    EllipseArgs *ellipse = op_args(context, sizeof *ellipse);
    if (!ellipse)
        return false;
    *ellipse = (EllipseArgs){place(context, center, extent, -1), outer, hole};
    if (half > 0 && radius.x != radius.y && !context->warning)
        warn_if_uneven(context, ellipse);
    return true;
}

static bool prepare_edges(OpContext *context, Point center) {
    const FieldValue *fields = context->fields;
    Point radius = fields[ELLIPSE_RADIUS].point;
    double half = fields[ELLIPSE_WIDTH].given ? fields[ELLIPSE_WIDTH].number / 2 : 0;
    ParallelCurve outer = {radius, half};
    ParallelCurve hole = {fields[ELLIPSE_WIDTH].given ? radius : (Point){0, 0}, -half};
    if (half > 0 && radius.x != radius.y && !context->rules->even_outlines) {
        outer = (ParallelCurve){{radius.x + half, radius.y + half}};
        hole = (ParallelCurve){{radius.x - half, radius.y - half}};
        warn_if_uneven(context, NULL);
    }
    return ellipse_contour_draw(context, center, fields[ELLIPSE_ANGLE].number, outer, hole);
}

__attribute__((noinline)) static bool prepare_any(OpContext *context) {
    const FieldValue *fields = context->fields;
    const Transform *given = context->transform;
    const Transform *map = given && !transform_only_moves(given) ? given : NULL;
    Point radius = fields[ELLIPSE_RADIUS].point;
    Point center = fields[ELLIPSE_CENTER].point;
    if (!op_place_point(context, &center))
        return false;
    if (!map && !fields[ELLIPSE_WIDTH].given && radius.x == radius.y)
        return prepare_disc(context, center, radius.x);
    bool even = context->rules->even_outlines && fields[ELLIPSE_WIDTH].given &&
                fields[ELLIPSE_WIDTH].number > 0 && radius.x != radius.y;
    if (!even && (!map || transform_is_affine(map)))
        return prepare_ovals(context, map, center);
    context->transform = map;
    bool ok = prepare_edges(context, map ? fields[ELLIPSE_CENTER].point : center);
    context->transform = given;
    return ok;
}

static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    op_add_keypoints(context, &fields[ELLIPSE_CENTER].point, 1);
    if (context->transform || fields[ELLIPSE_WIDTH].given ||
        fields[ELLIPSE_RADIUS].point.x != fields[ELLIPSE_RADIUS].point.y)
        return prepare_any(context);
    return prepare_disc(context, fields[ELLIPSE_CENTER].point, fields[ELLIPSE_RADIUS].point.x);
}

typedef struct {
    double x[RUN_BLOCK], y[RUN_BLOCK], radius[RUN_BLOCK];
} DiscBlock;

/* pixel_within for a finite coordinate, as vectors do it best. */
KERNEL_FN uint64_t two_pixels_within(double x, double y, Format format) {
    int64_t column = (int64_t)x;
    int64_t row = (int64_t)y;
    column = MAX(column, 0);
    row = MAX(row, 0);
    return (uint64_t)(MIN(column, (int64_t)format.width) | MIN(row, (int64_t)format.height) << 32);
}

/* prepare_disc for a block. */
KERNEL_FN void place_discs_body(const DiscBlock *restrict block, size_t count, Format format,
                                DiscArgs *restrict discs, Mark *marks) {
    uint64_t corners[RUN_BLOCK][2];
    uint64_t words[RUN_BLOCK][3];
    for (size_t i = 0; i < count; i++) {
        double x = block->x[i];
        double y = block->y[i];
        double radius = block->radius[i];
        words[i][0] = (uint64_t)to_subpixels(x);
        words[i][1] = (uint64_t)to_subpixels(y);
        words[i][2] = bits_of_double(disc_reach(radius));
        corners[i][0] = two_pixels_within(x - radius + BOUNDS_START, y - radius + BOUNDS_START, format);
        corners[i][1] = two_pixels_within(x + radius + BOUNDS_END, y + radius + BOUNDS_END, format);
    }
    memcpy(discs, words, count * sizeof *discs);
    for (size_t i = 0; i < count; i++)
        memcpy(&marks[i].bounds, corners[i], sizeof(Box));
}

ISA_CLONES(place_discs, (const DiscBlock *block, size_t count, Format format, DiscArgs *discs, Mark *marks),
           (block, count, format, discs, marks))

static bool prepare_run(OpContext *context, const FieldSeries *series, uint32_t count, Mark *marks) {
    const FieldValue *fields = context->fields;
    if (fields[ELLIPSE_WIDTH].given || series[ELLIPSE_RADIUS].x != series[ELLIPSE_RADIUS].y ||
        fields[ELLIPSE_RADIUS].point.x != fields[ELLIPSE_RADIUS].point.y)
        return false;
    DiscArgs *discs = buffer_extend(context->args, count * sizeof *discs);
    DiscBlock block;
    series_spread(series[ELLIPSE_CENTER], fields[ELLIPSE_CENTER].point, count, block.x, block.y);
    series_spread(series[ELLIPSE_RADIUS], fields[ELLIPSE_RADIUS].point, count, block.radius, block.radius);
    if (discs)
        place_discs(&block, count, context->format, discs, marks);
    return discs != NULL;
}

static uint32_t taped_words(const TapedField *fields, bool antialias) {
    (void)antialias;
    if (fields[ELLIPSE_WIDTH].given)
        return 0;
    return (fields[ELLIPSE_RADIUS].has_equal_parts ? sizeof(DiscArgs) : sizeof(EllipseArgs)) / 8;
}

/* oval_chord for many lines, in doubles throughout so that it vectorises. A disc needs no division. */
KERNEL_FN void oval_chords(Oval oval, bool scales, const DiscArgs *disc, Lines lines, int32_t *restrict left,
                           int32_t *restrict right) {
    double center = (double)(disc->center_x - lines.origin);
    double top = (double)(lines.top - disc->center_y);
    double limit = lines.limit;
    for (ptrdiff_t first = 0; first < lines.count; first += LINE_BLOCK) {
        LANE_LOOP
        for (int32_t i = 0; i < LINE_BLOCK; i++) {
            double dy = top + ((int32_t)first + i) * lines.step;
            double room = oval.reach - dy * dy;
            double half = sqrt(MAX(room, 0));
            half = scales ? oval.area * half / oval.divisor : half;
            double start = center + ceil(oval.shear * dy - half);
            double end = center + ceil(oval.shear * dy + half);
            left[first + i] = (int32_t)(room > 0 ? CLAMP(start, 0, limit) : NO_CHORD);
            right[first + i] = (int32_t)(room > 0 ? CLAMP(end, 0, limit) : NO_CHORD);
        }
    }
}

KERNEL_FN void any_oval_chords(Oval oval, const DiscArgs *disc, Lines lines, int32_t *left, int32_t *right) {
    if (oval.area != oval.divisor)
        oval_chords(oval, true, disc, lines, left, right);
    else
        oval_chords(oval, false, disc, lines, left, right);
}

KERNEL_FN ChordForm ellipse_chords(const void *args, const Lines *lines, Chords *chords, Isa isa) {
    (void)isa;
    const EllipseArgs *ellipse = args;
    const DiscArgs *disc = args;
    if (disc->reach >= 0) {
        oval_chords((Oval){0, 1, disc->reach, 1}, false, disc, *lines, chords->left, chords->right);
        return CHORDS_CONVEX;
    }
    any_oval_chords(ellipse->outer, disc, *lines, chords->left, chords->right);
    /* Rounding can dent the tips of a vast oval. */
    if (ellipse->hole.reach == 0 && ellipse->outer.reach < 0x1p50)
        return CHORDS_CONVEX;
    any_oval_chords(ellipse->hole, disc, *lines, chords->hole_left, chords->hole_right);
    return CHORDS_HOLED;
}

CHORD_FINDERS(ellipse_chords)

static size_t ellipse_paint(const Mark *marks, size_t count, const uint64_t *args, const Surface *target,
                            Box box) {
    return paint_by_chords(marks, count, args, target, box, ellipse_chords_finder(), NULL);
}

const OpSpec ellipse_op = {
    .name = "ellipse",
    .role = OP_SHAPE,
    .help = "Draws a disc, an ellipse or a ring.",
    .example =
        "{op: ellipse, size: [320, 200], center: [160, 100], radius: [120, 50], angle: -15, antialias: true}",
    .fields = FIELDS,
    .prepare = prepare,
    .prepare_run = prepare_run,
    .taped_words = taped_words,
    .paint = ellipse_paint,
};
