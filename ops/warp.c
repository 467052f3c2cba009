#include "ops/warp.h"

#include "ops/core/registry.h"

enum { TO, OUTSIDE };
enum { PROBE_STEP = 8 };

static const FieldSpec FIELDS[] = {
    [TO] = {"to", FIELD_SIZE, "The new size, from the top left corner; the input's by default.", .min = 1,
            .max = MAX_SIDE},
    [OUTSIDE] =
        {"outside", FIELD_COLOR,
         "What lies around the input: a colour, its edge pixels (clamp) or copies of it (wrap). By default "
         "0, which is clear on an image with alpha.",
         CHOICES("clamp", "wrap")},
    {0},
};

/* Where the distorted radius stops growing, to within a thousandth. */
static double find_fold(const Lens *lens) {
    const double farthest = 1e12;
    double square = 1e-12;
    for (double factor = 1.1; factor > 1.0001;) {
        double next = square * factor;
        if (next > farthest)
            break;
        if (1 + next * (3 * lens->k1 + next * (5 * lens->k2 + next * 7 * lens->k3)) > 0)
            square = next;
        else
            factor = (1 + factor) / 2;
    }
    return square;
}

static Lens make_lens(const FieldValue *fields, Format format) {
    double side = MAX(format.width, format.height);
    Point middle = {(format.width - 1) / 2.0, (format.height - 1) / 2.0};
    Lens lens = {fields[LENS_FOCAL].given ? fields[LENS_FOCAL].point : (Point){side, side},
                 fields[LENS_CENTER].given ? fields[LENS_CENTER].point : middle,
                 fields[LENS_K1].number,
                 fields[LENS_K2].number,
                 fields[LENS_K3].number,
                 fields[LENS_P1].number,
                 fields[LENS_P2].number};
    lens.fold = find_fold(&lens);
    return lens;
}

static void settle_outside(const OpContext *context, WarpArgs *warp) {
    const FieldValue *outside = &context->fields[OUTSIDE];
    Layout layout = context->format.layout;
    warp->outside = outside->text ? outside->choice : OUTSIDE_COLOR;
    if (outside->given && !outside->text && !context->for_instances)
        warp->color = layout.alpha
                          ? color_with_alpha(outside->color, color_alpha(outside->color, layout.maxval))
                          : color_flatten(outside->color, color_gray(0), layout.maxval);
}

static bool shows_a_corner(const WarpArgs *warp) {
    for (int corner = 0; corner < 4; corner++) {
        Point point = {corner & 1 ? warp->input_width - 0.5 : -0.5,
                       corner & 2 ? warp->input_height - 0.5 : -0.5};
        if (transform_depth(&warp->to_output, point) > 0)
            return true;
    }
    return false;
}

/* Keeps the part where line[0] x + line[1] y + line[2] is positive, and returns its count of corners. */
static int cut_outline(const Point *corners, int count, const double *line, Point *kept) {
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        Point from = corners[i];
        Point to = corners[(i + 1) % count];
        double start = line[0] * from.x + line[1] * from.y + line[2];
        double end = line[0] * to.x + line[1] * to.y + line[2];
        if (start > 0)
            kept[kept_count++] = from;
        if ((start > 0) != (end > 0))
            kept[kept_count++] = (Point){from.x + (to.x - from.x) * start / (start - end),
                                         from.y + (to.y - from.y) * start / (start - end)};
    }
    return kept_count;
}

/* How much of the result is left once it is cut to each side of the input, with the matrix times `sign`.
 */
static double shown_area(const WarpArgs *warp, double sign) {
    enum { MOST_CORNERS = 64 };
    const double sides[4][3] = {
        {1, 0, 0.5}, {0, 1, 0.5}, {-1, 0, warp->input_width - 0.5}, {0, -1, warp->input_height - 0.5}};
    const Point corners[] = {{0, 0}, {warp->width, 0}, {warp->width, warp->height}, {0, warp->height}};
    Point outlines[2][MOST_CORNERS];
    int count = COUNT_OF(corners);
    memcpy(outlines[0], corners, sizeof corners);
    for (int side = 0; side < 4; side++) {
        double line[3] = {0};
        for (int i = 0; i < 9; i++)
            line[i % 3] += sign * sides[side][i / 3] * warp->to_input.m[i / 3][i % 3];
        count = cut_outline(outlines[side % 2], count, line, outlines[!(side % 2)]);
    }
    double twice = 0;
    for (int i = 0; i < count; i++) {
        Point from = outlines[0][i];
        Point to = outlines[0][(i + 1) % count];
        twice += from.x * to.y - to.x * from.y;
    }
    return fabs(twice) / 2;
}

/* OpenCV scales a matrix to end in 1, whichever side of the camera that leaves the picture on. */
static void face_the_input(WarpArgs *warp) {
    if (warp->to_output.m[2][2] != 1 || transform_is_affine(&warp->to_output) ||
        !(shown_area(warp, -1) > shown_area(warp, 1)))
        return;
    for (int i = 0; i < 9; i++) {
        warp->to_output.m[i / 3][i % 3] *= -1;
        warp->to_input.m[i / 3][i % 3] *= -1;
    }
}

static bool prepare(OpContext *context) {
    WarpArgs *warp = op_args(context, sizeof *warp);
    if (!warp)
        return false;
    Format *format = &context->format;
    const FieldValue *to = &context->fields[TO];
    warp->input_width = format->width;
    warp->input_height = format->height;
    warp->width = format->width = to->given ? (int32_t)to->point.x : format->width;
    warp->height = format->height = to->given ? (int32_t)to->point.y : format->height;
    warp->to_output = context->transform ? *context->transform : NO_TRANSFORM;
    if (!transform_invert(&warp->to_output, &warp->to_input))
        return fail_at(context->error, context->transform_at, "the transform cannot be inverted");
    if (!shows_a_corner(warp))
        return fail_at(context->error, context->transform_at,
                       "the transform puts the whole image behind the camera");
    const Lens *lens = &warp->lens;
    warp->lens = make_lens(context->lens, *format);
    warp->has_lens = lens->k1 != 0 || lens->k2 != 0 || lens->k3 != 0 || lens->p1 != 0 || lens->p2 != 0;
    warp->takes_nearest = context->for_instances;
    settle_outside(context, warp);
    face_the_input(warp);
    return true;
}

typedef struct {
    double low, high;
    double slack; /* for what lies between the probes */
    bool all_seen;
} Reach;

static void probe_side(const WarpArgs *warp, Point from, Point to, Reach *reach) {
    int32_t step_count =
        warp->has_lens ? (int32_t)(fabs(to.x - from.x) + fabs(to.y - from.y)) / PROBE_STEP + 1 : 1;
    double previous = 0;
    for (int32_t step = 0; reach->all_seen && step <= step_count; step++) {
        double share = (double)step / step_count;
        WarpSpot spot =
            warp_spot(warp, (Point){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share});
        reach->all_seen = spot.seen;
        reach->low = MIN(reach->low, spot.at.y);
        reach->high = MAX(reach->high, spot.at.y);
        if (step && warp->has_lens)
            reach->slack = MAX(reach->slack, fabs(spot.at.y - previous));
        previous = spot.at.y;
    }
}

/* Where all of a band is seen the map does not fold, so it reaches no further than the band's border does. */
static Rows input_rows(const void *args, Rows rows) {
    const WarpArgs *warp = args;
    Rows all = {0, warp->input_height};
    if (warp->has_lens && rows.bottom - rows.top == warp->height && 2 * warp->height > warp->input_height)
        return all;
    Point corners[] = {
        {0, rows.top}, {warp->width - 1, rows.top}, {warp->width - 1, rows.bottom - 1}, {0, rows.bottom - 1}};
    Reach reach = {INFINITY, -INFINITY, 0, true};
    for (int side = 0; side < 4; side++)
        probe_side(warp, corners[side], corners[(side + 1) % 4], &reach);
    double top = floor(reach.low - reach.slack - 0.01);
    double last = floor(reach.high + reach.slack + 0.01) + 1;
    double lap = warp->outside == OUTSIDE_WRAP ? floor(top / all.bottom) * all.bottom : 0;
    if (!reach.all_seen || (warp->outside == OUTSIDE_WRAP && !(last - lap < all.bottom)))
        return all;
    return (Rows){pixel_within(top - lap, all.bottom - 1), pixel_within(last - lap, all.bottom - 1) + 1};
}

/* A point that has no place is put just off the image. */
#define OFF_THE_IMAGE ((Point){-1, -1})

static Point landing_of(const WarpArgs *warp, Point point) {
    const Lens *lens = &warp->lens;
    if (!(transform_depth(&warp->to_output, point) > 0))
        return OFF_THE_IMAGE;
    point = transform_point(&warp->to_output, point);
    if (!warp->has_lens)
        return point;
    point = lens_from_pixel(lens, point);
    return squared_length(point) < lens->fold ? lens_to_pixel(lens, lens_distort(lens, point))
                                              : OFF_THE_IMAGE;
}

static bool is_on_result(const WarpArgs *warp, Point point) {
    return point.x >= -0.5 && point.x <= warp->width - 0.5 && point.y >= -0.5 &&
           point.y <= warp->height - 0.5;
}

/* Under wrap, a point that leaves the result gives way to its copy nearest to the middle. */
static Point map_point(const void *args, Point point) {
    const WarpArgs *warp = args;
    Point own = landing_of(warp, point);
    if (warp->outside != OUTSIDE_WRAP || is_on_result(warp, own))
        return own;
    WarpSpot middle = warp_spot(warp, (Point){(warp->width - 1) / 2.0, (warp->height - 1) / 2.0});
    point.x += round_half_up((middle.at.x - point.x) / warp->input_width) * warp->input_width;
    point.y += round_half_up((middle.at.y - point.y) / warp->input_height) * warp->input_height;
    Point copy = landing_of(warp, point);
    return middle.seen && is_on_result(warp, copy) ? copy : own;
}

static Point source_point(const void *args, Point point) {
    int32_t x = (int32_t)round_half_up(point.x);
    int32_t y = (int32_t)round_half_up(point.y);
    return warp_source(args, &x, &y) ? (Point){x, y} : OFF_THE_IMAGE;
}

static double cost(const void *args) {
    return ((const WarpArgs *)args)->has_lens ? 15 : 3;
}

const OpSpec warp_op = {
    .name = "warp",
    .role = OP_FILTER,
    .traits = OP_MOVES_PIXELS | OP_TRANSFORMS | OP_DISTORTS,
    .help = "Moves its input by a transform and then through a lens, and crops it.",
    .example = "{op: checker, size: [320, 200], cell: 20}\n"
               "{op: warp, transform: {angle: 10, about: [160, 100]}, lens: {k1: -0.4}, outside: teal}",
    .fields = FIELDS,
    .prepare = prepare,
    .filter = warp_filter,
    .cost = cost,
    .input_rows = input_rows,
    .map_point = map_point,
    .source_point = source_point,
};
