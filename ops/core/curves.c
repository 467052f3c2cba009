/* Every operation here is part of the output format. */
#include "ops/core/curves.h"

enum { MAX_PIECES = 4096, MAX_HALVINGS = 8, USUAL_POINTS = 56 };

typedef struct {
    Point p[4];
} Cubic;

typedef struct {
    const Transform *transform;
    double tolerance;
    double even_stretch; /* of the transform; 0 if that varies, under perspective */
    double half_width;   /* 0 for a fill */
    Buffer points;       /* of the subpath under way */
    size_t point_total;
} Flattener;

static Point between(Point a, Point b, double t) {
    return (Point){a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t};
}

static double distance(Point a, Point b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static bool same_point(Point a, Point b) {
    return a.x == b.x && a.y == b.y;
}

PathStep path_quadratic(Point from, Point control, Point to) {
    return (PathStep){PATH_CURVE, to, {between(from, control, 2.0 / 3), between(to, control, 2.0 / 3)}};
}

static Cubic step_cubic(const PathStep *step) {
    Point from = step[-1].to;
    return step->verb == PATH_CURVE ? (Cubic){{from, step->controls[0], step->controls[1], step->to}}
                                    : (Cubic){{from, from, step->to, step->to}};
}

/* De Casteljau's last two points, between which the curve's own lies. */
static void cubic_tangent(const Cubic *curve, double t, Point *behind, Point *ahead) {
    Point middle = between(curve->p[1], curve->p[2], t);
    *behind = between(between(curve->p[0], curve->p[1], t), middle, t);
    *ahead = between(middle, between(curve->p[2], curve->p[3], t), t);
}

static Point cubic_point(const Cubic *curve, double t) {
    Point behind;
    Point ahead;
    cubic_tangent(curve, t, &behind, &ahead);
    return t == 1 ? curve->p[3] : between(behind, ahead, t);
}

/* At an end, a control point that lies on it gives way to the next. */
static Point cubic_direction(const Cubic *curve, double t) {
    const Point *p = curve->p;
    if (t == 0)
        return direction_between(p[0], !same_point(p[0], p[1])   ? p[1]
                                       : !same_point(p[0], p[2]) ? p[2]
                                                                 : p[3]);
    if (t == 1)
        return direction_between(!same_point(p[3], p[2])   ? p[2]
                                 : !same_point(p[3], p[1]) ? p[1]
                                                           : p[0],
                                 p[3]);
    Point behind;
    Point ahead;
    cubic_tangent(curve, t, &behind, &ahead);
    return direction_between(behind, ahead);
}

/* Widens a range to hold one coordinate of a curve whose ends it holds. The turning points are the roots of
 * a t^2 + 2 b t + c, in the form that stays accurate as a tends to 0. */
static void widen_to_curve(double p0, double p1, double p2, double p3, double *low, double *high) {
    if (MIN(p1, p2) >= *low && MAX(p1, p2) <= *high)
        return;
    double a = p3 - p0 + 3 * (p1 - p2);
    double b = p0 - 2 * p1 + p2;
    double c = p1 - p0;
    double q = -(b + copysign(sqrt(b * b - a * c), b));
    Cubic curve = {{{p0}, {p1}, {p2}, {p3}}};
    for (int root = 0; root < 2; root++) {
        double t = root ? c / q : q / a;
        double value = t > 0 && t < 1 ? cubic_point(&curve, t).x : p0;
        *low = MIN(*low, value);
        *high = MAX(*high, value);
    }
}

void path_box(const PathStep *steps, size_t count, Point *low, Point *high) {
    *low = *high = steps->to;
    for (const PathStep *step = steps + 1; step < steps + count; step++) {
        *low = (Point){MIN(low->x, step->to.x), MIN(low->y, step->to.y)};
        *high = (Point){MAX(high->x, step->to.x), MAX(high->y, step->to.y)};
        if (step->verb != PATH_CURVE)
            continue;
        const Point *controls = step->controls;
        widen_to_curve(step[-1].to.x, controls[0].x, controls[1].x, step->to.x, &low->x, &high->x);
        widen_to_curve(step[-1].to.y, controls[0].y, controls[1].y, step->to.y, &low->y, &high->y);
    }
}

static double cubic_stretch(const Flattener *flattener, const Cubic *curve) {
    double most = flattener->even_stretch;
    for (int i = 0; i < 4 && flattener->even_stretch == 0; i++) {
        double here = transform_stretch(flattener->transform, curve->p[i]);
        most = MAX(most, here);
    }
    return most;
}

/* Wang's bound: n equal steps of t stray by at most 3/4 of the largest second difference, over n squared. */
static int piece_count(const Cubic *curve, double stretch, double tolerance) {
    const Point *p = curve->p;
    double first = distance(between(p[0], p[2], 0.5), p[1]);
    double second = distance(between(p[1], p[3], 0.5), p[2]);
    double count = ceil(sqrt(1.5 * MAX(first, second) * stretch / tolerance));
    return count < MAX_PIECES ? MAX((int)count, 1) : MAX_PIECES;
}

static void add_point(Flattener *flattener, Point point) {
    if (flattener->point_total++ < MAX_PATH_POINTS)
        buffer_append(&flattener->points, &point, sizeof point);
}

typedef struct {
    const Cubic *curve;
    double half_width; /* in pixels */
    bool sharp[2];     /* its start and its end are corners, or ends of the stroke */
} StrokedCurve;

/* A stroke's sides magnify the angle between a chord and the curve: to second order along the way, and to
 * first order where the chord sets the direction of a corner or a flat end. */
static void add_stroked_piece(Flattener *flattener, const StrokedCurve *stroke, double from, double to,
                              int halvings) {
    Point end = cubic_point(stroke->curve, to);
    Point chord = direction_between(cubic_point(stroke->curve, from), end);
    bool strays = false;
    for (int side = 0; side < 2; side++) {
        double t = side ? to : from;
        double angle = distance(cubic_direction(stroke->curve, t), chord);
        double error = t == side && stroke->sharp[side] ? angle : angle * angle / 2;
        strays = strays || error * stroke->half_width > flattener->tolerance;
    }
    if (!strays || halvings == MAX_HALVINGS) {
        add_point(flattener, end);
        return;
    }
    add_stroked_piece(flattener, stroke, from, (from + to) / 2, halvings + 1);
    add_stroked_piece(flattener, stroke, (from + to) / 2, to, halvings + 1);
}

static bool is_corner(const PathStep *before, const PathStep *after, double least_angle) {
    Cubic in = step_cubic(before);
    Cubic out = step_cubic(after);
    return distance(cubic_direction(&in, 1), cubic_direction(&out, 0)) > least_angle;
}

static void add_curve(Flattener *flattener, const PathStep *step, bool is_last) {
    Cubic curve = step_cubic(step);
    double stretch = cubic_stretch(flattener, &curve);
    int count = piece_count(&curve, stretch, flattener->tolerance);
    if (flattener->half_width == 0) {
        for (int i = 1; i <= count; i++)
            add_point(flattener, cubic_point(&curve, (double)i / count));
        return;
    }
    StrokedCurve stroke = {&curve, flattener->half_width * stretch};
    double least_angle = flattener->tolerance / stroke.half_width;
    stroke.sharp[0] = step[-1].verb == PATH_MOVE || is_corner(step - 1, step, least_angle);
    stroke.sharp[1] = is_last || is_corner(step, step + 1, least_angle);
    for (int i = 0; i < count && flattener->point_total <= MAX_PATH_POINTS; i++)
        add_stroked_piece(flattener, &stroke, (double)i / count, (double)(i + 1) / count, 0);
}

bool path_draw(OpContext *context, const PathStep *steps, size_t count, PathStyle style) {
    const FieldValue *width = style.width;
    bool stroked = width && width->given;
    bool is_affine = !context->transform || transform_is_affine(context->transform);
    Flattener flattener = {context->transform, style.tolerance,
                           is_affine ? transform_stretch(context->transform, (Point){0, 0}) : 0,
                           stroked ? width->number / 2 : 0};
    Contours contours = contours_start(context);
    bool has_curve = false;
    buffer_grow(&flattener.points, USUAL_POINTS * sizeof(Point));
    for (size_t i = 0; i < count && flattener.point_total <= MAX_PATH_POINTS && !flattener.points.failed;
         i++) {
        bool is_last = i + 1 == count || steps[i + 1].verb == PATH_MOVE;
        has_curve = has_curve || steps[i].verb == PATH_CURVE;
        if (steps[i].verb == PATH_CURVE)
            add_curve(&flattener, &steps[i], is_last);
        else if (steps[i].verb != PATH_CLOSE)
            add_point(&flattener, steps[i].to);
        if (!is_last)
            continue;
        const Point *points = BUFFER_ITEMS(&flattener.points, Point);
        size_t point_count = BUFFER_COUNT(&flattener.points, Point);
        if (stroked)
            contours_add_stroke(
                &contours, points, point_count,
                (Stroke){width->number, steps[i].verb == PATH_CLOSE, .merges_sides = has_curve});
        else if (point_count > 2)
            contours_add(&contours, points, point_count, 1);
        flattener.points.size = 0;
        has_curve = false;
    }
    bool failed = flattener.points.failed;
    buffer_free(&flattener.points);
    if (failed)
        return fail_memory(context->error);
    if (flattener.point_total > MAX_PATH_POINTS && !contours.failed)
        return op_fail(context, style.field, "at this size the shape is over the limit of %d straight pieces",
                       MAX_PATH_POINTS);
    return contours_finish(&contours, stroked ? FILL_NONZERO : style.rule);
}
