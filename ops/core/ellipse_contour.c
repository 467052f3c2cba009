#include "ops/core/ellipse_contour.h"

#include "ops/core/contour.h"

/* In pixels. Like every number here, it is part of the output format. */
#define TOLERANCE (1.0 / 128)
/* An arc that is far off the image is split only often enough for a true box. */
enum { MAX_DEPTH = 40, OFF_IMAGE_DEPTH = 6 };

/* Both curves are cut where they face the same way, so that the band between them keeps its width. */
typedef struct {
    Point on_outer; /* in the ellipse's own frame */
    Point placed[2];
} Knot;

typedef struct {
    Contours contours;
    Point center, axis;
    ParallelCurve curves[2];
    int curve_count;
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

static Knot make_knot(Flattening *work, const ParallelCurve *curves, Point normal) {
    Knot knot = {point_facing(curves[0], normal)};
    for (int i = 0; i < work->curve_count; i++) {
        Point own = i ? point_facing(curves[i], normal) : knot.on_outer;
        knot.placed[i] =
            contours_place(&work->contours, point_in_frame(work->center, work->axis, own.x, own.y));
    }
    return knot;
}

static void draw_to(Flattening *work, const Knot *knot) {
    for (int i = 0; i < work->curve_count; i++)
        contours_add_edge(&work->contours, work->last.placed[i], knot->placed[i], i ? -1 : 1);
    work->last = *knot;
}

static bool needs_split(Format image, Point from, Point middle, Point to, int depth) {
    double reach =
        fabs(from.x - middle.x) + fabs(from.y - middle.y) + fabs(to.x - middle.x) + fabs(to.y - middle.y) + 1;
    if (depth >= OFF_IMAGE_DEPTH && (middle.x < -reach || middle.x > image.width + reach ||
                                     middle.y < -reach || middle.y > image.height + reach))
        return false;
    Point chord = {to.x - from.x, to.y - from.y};
    double area = (middle.x - from.x) * chord.y - (middle.y - from.y) * chord.x;
    return area * area > TOLERANCE * TOLERANCE * (chord.x * chord.x + chord.y * chord.y);
}

/* An arc is farthest from its chord where the two are parallel, so it is split there. Draws up to the last
 * knot before `to`. */
static void draw_between(Flattening *work, const Knot *from, const Knot *to, int depth) {
    if (depth == MAX_DEPTH || work->contours.failed)
        return;
    Point along = direction_between(from->on_outer, to->on_outer);
    Knot middle = make_knot(work, work->curves, (Point){along.y, -along.x});
    bool split = false;
    for (int i = 0; i < work->curve_count; i++)
        split = split || needs_split(work->contours.context->format, from->placed[i], middle.placed[i],
                                     to->placed[i], depth);
    if (!split)
        return;
    draw_between(work, from, &middle, depth + 1);
    draw_to(work, &middle);
    draw_between(work, &middle, to, depth + 1);
}

/* If any point is behind the camera, this one is. */
static void place_nearest_point(Flattening *work, const Transform *map) {
    Point nearer = direction_between((Point){map->m[2][0], map->m[2][1]}, (Point){0, 0});
    Point back = {work->axis.x, -work->axis.y};
    make_knot(work, work->curves, point_in_frame((Point){0, 0}, back, nearer.x, nearer.y));
}

bool ellipse_contour_draw(OpContext *context, Point center, double degrees, ParallelCurve outer,
                          ParallelCurve hole) {
    static const Point QUARTERS[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 0}};
    Point axis = {exact_cos(degrees), exact_sin(degrees)};
    Flattening work = {contours_start(context), center, axis, {outer, hole}, .curve_count = 1};
    if (context->transform)
        place_nearest_point(&work, context->transform);
    /* Rounding the corners must not open a gap in a band that is one pixel wide, so without antialiasing the
     * band gains a hair. The ends of an upright ellipse's axes often lie on pixel centres, and stay exact. */
    if (outer.offset > 0 && !(context->mark->flags & MARK_ANTIALIAS) && !work.contours.failed) {
        double hair = 1.0 / 256 / transform_stretch(context->transform, center);
        work.curves[0].offset += hair;
        work.curves[1].offset -= hair;
    }
    work.curve_count = 1 + (MIN(hole.radius.x, hole.radius.y) + work.curves[1].offset > 0);
    bool upright = !context->transform && axis.x * axis.y == 0;
    const ParallelCurve exact[] = {outer, hole};
    const ParallelCurve *at_ends = upright ? exact : work.curves;
    work.last = make_knot(&work, at_ends, QUARTERS[0]);
    Knot from = make_knot(&work, work.curves, QUARTERS[0]);
    for (size_t i = 1; i < COUNT_OF(QUARTERS); i++) {
        Knot to = make_knot(&work, work.curves, QUARTERS[i]);
        draw_between(&work, &from, &to, 0);
        Knot end = make_knot(&work, at_ends, QUARTERS[i]);
        draw_to(&work, &end);
        from = to;
    }
    return contours_finish(&work.contours, FILL_NONZERO);
}
