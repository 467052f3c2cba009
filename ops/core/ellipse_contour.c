#include "ops/core/ellipse_contour.h"

#include "ops/core/contour.h"

/* How far an edge may stray, in pixels, without and with antialiasing. Like every number here, they are part
 * of the output format. */
#define SHARP_TOLERANCE (1.0 / 128)
#define SMOOTH_TOLERANCE (1.0 / 64)
/* An arc that is far off the image is split only often enough for a true box. */
enum { MAX_DEPTH = 40, OFF_IMAGE_DEPTH = 6, MAX_MIRRORED_RADIUS = 4096 };

/* Both curves are cut where they face the same way, so that the band between them keeps its width. */
typedef struct {
    Point own[2]; /* in the ellipse's frame */
    Point placed[2];
} Knot;

typedef struct {
    Contours contours;
    Point center, axis;
    ParallelCurve curves[2];
    int curve_count;
    double tolerance;
    /* If not 0, the quarters are alike: the first is cut as if the transform enlarged everything this much,
     * and the others mirror it. */
    double scale;
    Buffer knots; /* those inside a quarter */
    Knot last;
} Flattening;

/* The point at which the curve faces `normal`. A deep hole ends in a corner on the long axis. */
static Point point_facing(ParallelCurve curve, Point normal) {
    double a = curve.radius.x;
    double b = curve.radius.y;
    double support = sqrt(a * a * (normal.x * normal.x) + b * b * (normal.y * normal.y));
    double minor = MIN(a, b);
    if (minor * minor < -curve.offset * support) {
        double tip = sqrt(fabs(a * a - b * b) * (minor * minor - curve.offset * curve.offset)) / minor;
        return a > b ? (Point){normal.x < 0 ? -tip : tip, 0} : (Point){0, normal.y < 0 ? -tip : tip};
    }
    Point on = support > 0 ? (Point){a * a * normal.x / support, b * b * normal.y / support} : (Point){0, 0};
    return (Point){on.x + curve.offset * normal.x, on.y + curve.offset * normal.y};
}

static Point place(Flattening *work, Point own) {
    return contours_place(&work->contours, point_in_frame(work->center, work->axis, own.x, own.y));
}

static Knot make_knot(Flattening *work, const ParallelCurve *curves, Point normal) {
    Knot knot = {0};
    for (int i = 0; i < work->curve_count; i++) {
        Point own = knot.own[i] = point_facing(curves[i], normal);
        knot.placed[i] =
            work->scale > 0 ? (Point){own.x * work->scale, own.y * work->scale} : place(work, own);
    }
    return knot;
}

static void draw_to(Flattening *work, const Knot *knot, Point mirror) {
    for (int i = 0; i < work->curve_count; i++) {
        Point to = place(work, (Point){knot->own[i].x * mirror.x, knot->own[i].y * mirror.y});
        contours_add_edge(&work->contours, work->last.placed[i], to, i ? -1 : 1);
        work->last.placed[i] = to;
    }
}

static bool needs_split(const Flattening *work, Point from, Point middle, Point to, int depth) {
    Format image = work->contours.context->format;
    double reach =
        fabs(from.x - middle.x) + fabs(from.y - middle.y) + fabs(to.x - middle.x) + fabs(to.y - middle.y) + 1;
    if (work->scale == 0 && depth >= OFF_IMAGE_DEPTH &&
        (middle.x < -reach || middle.x > image.width + reach || middle.y < -reach ||
         middle.y > image.height + reach))
        return false;
    Point chord = {to.x - from.x, to.y - from.y};
    double area = (middle.x - from.x) * chord.y - (middle.y - from.y) * chord.x;
    return area * area > work->tolerance * work->tolerance * (chord.x * chord.x + chord.y * chord.y);
}

/* An arc is farthest from its chord where the two are parallel, so it is split there. */
static void add_knots_between(Flattening *work, const Knot *from, const Knot *to, int depth) {
    if (depth == MAX_DEPTH || work->contours.failed)
        return;
    Point along = direction_between(from->own[0], to->own[0]);
    Knot middle = make_knot(work, work->curves, (Point){along.y, -along.x});
    bool split = false;
    for (int i = 0; i < work->curve_count; i++)
        split = split || needs_split(work, from->placed[i], middle.placed[i], to->placed[i], depth);
    if (!split)
        return;
    add_knots_between(work, from, &middle, depth + 1);
    buffer_append(&work->knots, &middle, sizeof middle);
    add_knots_between(work, &middle, to, depth + 1);
}

/* `at_ends` stands in for the curves at the ends of the axes. */
static void draw_quarters(Flattening *work, const ParallelCurve *at_ends) {
    static const Point NORMALS[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 0}};
    static const Point MIRRORS[] = {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    for (int i = 0; i < work->curve_count; i++)
        work->last.placed[i] = place(work, point_facing(at_ends[i], NORMALS[0]));
    for (size_t quarter = 0; quarter < 4; quarter++) {
        size_t mirror = work->scale > 0 ? quarter : 0;
        if (!mirror) {
            Knot from = make_knot(work, work->curves, NORMALS[quarter]);
            Knot to = make_knot(work, work->curves, NORMALS[quarter + 1]);
            work->knots.size = 0;
            add_knots_between(work, &from, &to, 0);
        }
        for (size_t i = 0, count = BUFFER_COUNT(&work->knots, Knot); i < count; i++)
            draw_to(work, BUFFER_ITEMS(&work->knots, Knot) + (mirror % 2 ? count - 1 - i : i),
                    MIRRORS[mirror]);
        Knot end = make_knot(work, at_ends, NORMALS[quarter + 1]);
        draw_to(work, &end, MIRRORS[0]);
    }
}

/* If any point is behind the camera, this one is. */
static void place_nearest_point(Flattening *work, const Transform *map) {
    Point nearer = direction_between((Point){map->m[2][0], map->m[2][1]}, (Point){0, 0});
    Point back = {work->axis.x, -work->axis.y};
    make_knot(work, work->curves, point_in_frame((Point){0, 0}, back, nearer.x, nearer.y));
}

bool ellipse_contour_draw(OpContext *context, Point center, double degrees, ParallelCurve outer,
                          ParallelCurve hole) {
    Point axis = {exact_cos(degrees), exact_sin(degrees)};
    bool smooth = context->mark->flags & MARK_ANTIALIAS;
    Flattening work = {contours_start(context), center, axis,
                       {outer, hole},           1,      smooth ? SMOOTH_TOLERANCE : SHARP_TOLERANCE};
    if (context->transform)
        place_nearest_point(&work, context->transform);
    /* Rounding the corners must not open a gap in a band that is one pixel wide, so without antialiasing the
     * band gains a hair. The ends of an upright ellipse's axes often lie on pixel centres, and stay exact. */
    if (outer.offset > 0 && !smooth && !work.contours.failed) {
        double hair = 1.0 / 256 / transform_stretch(context->transform, center);
        work.curves[0].offset += hair;
        work.curves[1].offset -= hair;
    }
    work.curve_count = 1 + (MIN(hole.radius.x, hole.radius.y) + work.curves[1].offset > 0);
    bool upright = !context->transform && axis.x * axis.y == 0;
    const ParallelCurve exact[] = {outer, hole};
    if (!context->transform || transform_is_affine(context->transform)) {
        double scale = transform_stretch(context->transform, center);
        work.scale =
            (MAX(outer.radius.x, outer.radius.y) + outer.offset) * scale <= MAX_MIRRORED_RADIUS ? scale : 0;
    }
    draw_quarters(&work, upright ? exact : work.curves);
    bool failed = work.knots.failed;
    buffer_free(&work.knots);
    return failed ? fail_memory(context->error) : contours_finish(&work.contours, FILL_NONZERO);
}
