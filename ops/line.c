#include "ops/line.h"

#include "ops/core/contour.h"
#include "ops/core/cpu_kernel.h"
#include "ops/core/registry.h"

enum { MIDPOINT, SLOPE };

static const FieldSpec FIELDS[] = {
    [LINE_FROM] = {"from", FIELD_POINT, "One end.", ANYWHERE, .required = true},
    [LINE_TO] = {"to", FIELD_POINT, "The other end.", ANYWHERE, .required = true},
    [LINE_ALGORITHM] =
        {"algorithm", FIELD_CHOICE,
         "For thin lines: midpoint has no gaps; slope is the thread-per-column line of CUDA tutorials.",
         .fallback = "midpoint", CHOICES("midpoint", "slope")},
    [LINE_WIDTH] =
        {"width", FIELD_NUMBER,
         "Any other width than 1, or antialias, draws a rectangle that passes each end by half the width.",
         ANY_LENGTH, .fallback = "1"},
    {0},
};

static void prepare_midpoint(OpContext *context, LineArgs *line, Point from, Point to) {
    Point corners[2];
    *line = midpoint_line(from, to, context->format, corners);
    op_set_bounds(context, corners[0], corners[1]);
}

static void prepare_slope(OpContext *context, LineArgs *line, Point from, Point to) {
    Point low = {ceil(MIN(from.x, to.x)), ceil(MIN(from.y, to.y))};
    Point high = {ceil(MAX(from.x, to.x)), ceil(MAX(from.y, to.y))};
    op_set_bounds(context, low, high);
    line->first = pixel_within(low.x, context->format.width);
    line->end = pixel_within(high.x, context->format.width);
    line->form = LINE_SLOPE;
    if (from.x == to.x || from.y == to.y)
        context->warning = "a level or upright slope line paints nothing; use algorithm: midpoint";
    double a = (to.y - from.y) / (to.x - from.x);
    if (fabs(a) < 1e290) {
        line->a = a;
        line->b = from.y - a * from.x;
        line->low = (int32_t)low.y;
        line->high = (int32_t)high.y;
    }
}

static bool prepare_thick(OpContext *context, Point from, Point to) {
    Point corners[4];
    find_stroke_corners(from, to, context->fields[LINE_WIDTH].number / 2, corners);
    return contour_draw(context, corners, COUNT_OF(corners), NULL);
}

/* A thin line stays thin under a transform that does not enlarge it. */
static bool prepare(OpContext *context) {
    const FieldValue *fields = context->fields;
    Point ends[] = {fields[LINE_FROM].point, fields[LINE_TO].point};
    op_add_keypoints(context, ends, COUNT_OF(ends));
    bool thick = !line_is_thin(fields[LINE_WIDTH].number, context->mark->flags & MARK_ANTIALIAS);
    bool slope = fields[LINE_ALGORITHM].choice == SLOPE;
    if (thick && slope)
        return op_fail(context, LINE_ALGORITHM, "a slope line is one pixel wide and has no antialias");
    if (thick || (!slope && transform_stretch(context->transform, ends[0]) > 1 + 1e-9))
        return prepare_thick(context, ends[0], ends[1]);
    LineArgs *line = op_args(context, sizeof *line);
    if (!line || !op_place_point(context, &ends[0]) || !op_place_point(context, &ends[1]))
        return false;
    if (context->transform &&
        MAX(MAX(fabs(ends[0].x), fabs(ends[0].y)), MAX(fabs(ends[1].x), fabs(ends[1].y))) > MAX_COORDINATE)
        return fail_at(context->error, context->transform_at,
                       "the transform takes an end of the line over 1e9 pixels away");
    if (slope)
        prepare_slope(context, line, ends[0], ends[1]);
    else
        prepare_midpoint(context, line, ends[0], ends[1]);
    context->mark->flags |= MARK_STEPWISE;
    return true;
}

typedef struct {
    double from_x[RUN_BLOCK], from_y[RUN_BLOCK], to_x[RUN_BLOCK], to_y[RUN_BLOCK];
} LineBlock;

/* prepare_midpoint for a block. The first loop keeps each number in a row of its own, so it vectorises. */
KERNEL_FN void place_lines_body(const LineBlock *restrict block, size_t count, Format format,
                                LineArgs *restrict lines, Mark *restrict marks) {
    int32_t form[RUN_BLOCK], first[RUN_BLOCK], end[RUN_BLOCK], m0[RUN_BLOCK], n0[RUN_BLOCK], dm[RUN_BLOCK],
        dn[RUN_BLOCK];
    Box bounds[RUN_BLOCK];
    for (size_t i = 0; i < count; i++) {
        Point corners[2];
        LineArgs line = midpoint_line((Point){block->from_x[i], block->from_y[i]},
                                      (Point){block->to_x[i], block->to_y[i]}, format, corners);
        form[i] = line.form;
        first[i] = line.first;
        end[i] = line.end;
        m0[i] = line.m0;
        n0[i] = line.n0;
        dm[i] = line.dm;
        dn[i] = line.dn;
        bounds[i] = bounds_between(corners[0], corners[1], format);
    }
    for (size_t i = 0; i < count; i++) {
        lines[i] = (LineArgs){form[i], first[i], end[i], m0[i], n0[i], dm[i], dn[i]};
        marks[i].bounds = bounds[i];
    }
}

ISA_CLONES(place_lines, (const LineBlock *block, size_t count, Format format, LineArgs *lines, Mark *marks),
           (block, count, format, lines, marks))

static bool prepare_run(OpContext *context, const FieldSeries *series, uint32_t count, Mark *marks) {
    const FieldValue *fields = context->fields;
    if (series[LINE_WIDTH].x || fields[LINE_ALGORITHM].choice == SLOPE ||
        !line_is_thin(fields[LINE_WIDTH].number, context->mark->flags & MARK_ANTIALIAS))
        return false;
    LineArgs *lines = op_args(context, count * sizeof *lines);
    LineBlock block;
    series_spread(series[LINE_FROM], fields[LINE_FROM].point, count, block.from_x, block.from_y);
    series_spread(series[LINE_TO], fields[LINE_TO].point, count, block.to_x, block.to_y);
    if (lines)
        place_lines(&block, count, context->format, lines, marks);
    context->mark->flags |= MARK_STEPWISE;
    return lines != NULL;
}

static uint32_t step_count(const void *args) {
    const LineArgs *line = args;
    return (uint32_t)(line->end - line->first);
}

static uint32_t taped_words(const TapedField *fields, bool antialias) {
    if (fields[LINE_ALGORITHM].choice == SLOPE)
        return 0;
    bool all_thin =
        line_is_thin(fields[LINE_WIDTH].least, antialias) && line_is_thin(fields[LINE_WIDTH].most, antialias);
    return all_thin ? sizeof(LineArgs) / 8 : edge_list_words(4);
}

/* Walks an opaque midpoint line through the brush's rows, carrying midpoint_minor's remainder along. */
KERNEL_FN void walk_midpoint(const LineArgs *line, const Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    bool along_x = line->form == LINE_ALONG_X;
    Interval columns = interval_make(brush->left, brush->right);
    Interval rows = interval_make(brush->y, bottom);
    Interval steps = rows;
    if (along_x) {
        Interval first = midpoint_columns(line, brush->y);
        Interval last = midpoint_columns(line, bottom - 1);
        steps = interval_clip(interval_make(MIN(first.start, last.start), MAX(first.end, last.end)), columns);
    }
    Interval across = along_x ? rows : columns;
    int64_t n = midpoint_minor(line, steps.start);
    int64_t whole = 2 * (int64_t)line->dm;
    int64_t rest = 2 * (steps.start - line->m0) * line->dn + line->dm - (n - line->n0) * whole;
    int64_t sign = line->dn < 0 ? -1 : 1;
    int64_t rise = 2 * sign * line->dn;
    ptrdiff_t m_stride = along_x ? brush->layout.pixel_nbytes : pitch;
    ptrdiff_t n_stride = along_x ? pitch : brush->layout.pixel_nbytes;
    ptrdiff_t offset = along_x ? (steps.start - brush->left) * m_stride : 0;
    int64_t to_go = sign < 0 ? rest : whole - 1 - rest;
    n -= across.start;
    for (int64_t left = steps.end - steps.start; left > 0; left--, offset += m_stride) {
        if ((uint64_t)n < (uint64_t)(across.end - across.start))
            pixel_store(brush->pixels + (offset + n * n_stride), brush->layout, brush->color);
        to_go -= rise;
        int64_t moves = to_go >> 63;
        n += moves & sign;
        to_go += moves & whole;
    }
}

/* A line that is nearly level is quicker in spans. */
KERNEL_FN void line_brush_rows(const void *args, Brush *brush, int32_t bottom, ptrdiff_t pitch) {
    const LineArgs *line = args;
    bool steep =
        line->form == LINE_ALONG_Y || (line->form == LINE_ALONG_X && MAX(line->dn, -line->dn) > line->dm / 8);
    if (steep && brush->opacity == OPAQUE)
        walk_midpoint(line, brush, bottom, pitch);
    else
        for (; brush->y < bottom; brush->y++, brush->pixels += pitch)
            line_row(args, brush);
}

CPU_PAINTER_OF_ROWS(line)

const OpSpec line_op = {
    .name = "line",
    .role = OP_SHAPE,
    .help = "Draws a straight line, ends included.",
    .example = "{op: line, size: [320, 200], from: [20, 180], to: [300, 20], width: 6, antialias: true}",
    .fields = FIELDS,
    .prepare = prepare,
    .prepare_run = prepare_run,
    .step_count = step_count,
    .taped_words = taped_words,
    .paint = line_paint,
};
