#include "ops/core/path_data.h"

#include "pipeline/base/text.h"

#include <stdlib.h>

#define SPACES " \t\n\r\f"

enum { MAX_ARGUMENTS = 7, MAX_NUMBER_LENGTH = 400, EXCERPT_LENGTH = 16 };

/* A letter per argument: x and y are coordinates, n is any other number, and f is a flag. */
static const struct {
    char letter;
    const char *arguments;
} COMMANDS[] = {{'M', "xy"},   {'L', "xy"},   {'H', "x"},  {'V', "y"},       {'C', "xyxyxy"},
                {'S', "xyxy"}, {'Q', "xyxy"}, {'T', "xy"}, {'A', "nnnffxy"}, {'Z', ""}};

typedef struct {
    const char *text, *at;
    Buffer *steps, *nodes;
    Point pen, start;
    Point control; /* the last one, which S and T mirror */
    char previous; /* command, in capitals */
    bool too_far;
    Error *error;
} Parser;

/* Puts the place in front of the message. */
static bool blame(const Parser *parser, const char *at) {
    size_t length = strnlen(at, EXCERPT_LENGTH);
    while (((uint8_t)at[length] & 0xc0) == 0x80 && length)
        length--;
    length = MIN(length, strcspn(at, "\r\n"));
    if (*at)
        error_prefix(parser->error, "path data, character %td, at '%.*s': ", at - parser->text + 1,
                     (int)length, at);
    else
        error_prefix(parser->error, "path data, at its end: ");
    return false;
}

#define parse_fail(parser, at, ...)                                                                          \
    (error_set((parser)->error, ERROR_INPUT, NOWHERE, __VA_ARGS__), blame(parser, at))

static void skip_spaces(Parser *parser) {
    parser->at += strspn(parser->at, SPACES);
}

static void skip_separator(Parser *parser) {
    skip_spaces(parser);
    parser->at += *parser->at == ',';
    skip_spaces(parser);
}

/* 0 if no number starts here. A number ends where it cannot go on, so "1.5.5-2" is three. */
static size_t number_length(const char *text) {
    const char *at = text + (*text == '+' || *text == '-');
    size_t digit_count = count_digits(at);
    at += digit_count;
    if (*at == '.') {
        digit_count += count_digits(at + 1);
        at += 1 + count_digits(at + 1);
    }
    if (*at == 'e' || *at == 'E') {
        const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
        at = is_digit(*digits) ? digits + count_digits(digits) : at;
    }
    return digit_count ? (size_t)(at - text) : 0;
}

static bool read_number(Parser *parser, size_t length, double *number) {
    char digits[MAX_NUMBER_LENGTH + 1];
    if (length > MAX_NUMBER_LENGTH)
        return parse_fail(parser, parser->at, "the number is over the limit of %d digits", MAX_NUMBER_LENGTH);
    memcpy(digits, parser->at, length);
    digits[length] = 0;
    *number = strtod(digits, NULL);
    if (!(fabs(*number) <= MAX_COORDINATE))
        return parse_fail(parser, parser->at, "a number must be from -1e9 to 1e9");
    parser->at += length;
    return true;
}

static bool read_arguments(Parser *parser, char letter, const char *kinds, double *values) {
    Point origin = letter >= 'a' ? parser->pen : (Point){0, 0};
    for (size_t i = 0; kinds[i]; i++) {
        if (i)
            skip_separator(parser);
        size_t length = number_length(parser->at);
        if (!length)
            return parse_fail(parser, parser->at, "%c needs %zu number%s, and has %zu", letter, strlen(kinds),
                              kinds[1] ? "s" : "", i);
        if (kinds[i] == 'f' && *parser->at != '0' && *parser->at != '1')
            return parse_fail(parser, parser->at, "an arc's two flags must each be 0 or 1");
        if (!read_number(parser, kinds[i] == 'f' ? 1 : length, &values[i]))
            return false;
        values[i] += kinds[i] == 'x' ? origin.x : kinds[i] == 'y' ? origin.y : 0;
    }
    return true;
}

static bool in_range(Point point) {
    return fabs(point.x) <= MAX_COORDINATE && fabs(point.y) <= MAX_COORDINATE;
}

static void add_step(Parser *parser, PathStep step) {
    parser->too_far |= !in_range(step.to) || !in_range(step.controls[0]) || !in_range(step.controls[1]);
    buffer_append(parser->steps, &step, sizeof step);
    parser->pen = step.to;
}

/* An ellipse, as a map from the unit circle, and the way round it. */
typedef struct {
    Point center, radii, axis;
    double turn; /* 1 is clockwise on the screen, -1 the other way */
} Arc;

static Point arc_point(const Arc *arc, Point unit) {
    return point_in_frame(arc->center, arc->axis, unit.x * arc->radii.x, unit.y * arc->radii.y);
}

/* Halves the arc between two unit vectors down to 22.5 degrees, where a cubic is off by under 1e-7 of the
 * radius. Square roots are all that this takes. */
static void add_arc_part(Parser *parser, const Arc *arc, Point from, Point to, Point end) {
    Point chord = direction_between(from, to);
    Point middle = {chord.y * arc->turn, -chord.x * arc->turn};
    double half_cosine = from.x * middle.x + from.y * middle.y;
    double half_sine = (from.x * middle.y - from.y * middle.x) * arc->turn;
    if (half_cosine < 0.98) {
        add_arc_part(parser, arc, from, middle, arc_point(arc, middle));
        add_arc_part(parser, arc, middle, to, end);
        return;
    }
    double reach = 4.0 / 3 * half_sine / (1 + half_cosine) * arc->turn;
    add_step(parser, (PathStep){PATH_CURVE,
                                end,
                                {arc_point(arc, point_in_frame(from, from, 0, reach)),
                                 arc_point(arc, point_in_frame(to, to, 0, -reach))}});
}

/* Radii too small to span the ends grow until they do, and a radius of 0 makes a line. */
static void add_arc(Parser *parser, const double *values) {
    Point from = parser->pen;
    Point to = {values[5], values[6]};
    Arc arc = {.radii = {fabs(values[0]), fabs(values[1])},
               .axis = {exact_cos(values[2]), exact_sin(values[2])},
               .turn = values[4] != 0 ? 1 : -1};
    Point half = point_in_frame((Point){0, 0}, (Point){arc.axis.x, -arc.axis.y}, (to.x - from.x) / 2,
                                (to.y - from.y) / 2);
    half = (Point){half.x / arc.radii.x, half.y / arc.radii.y};
    double length = sqrt(half.x * half.x + half.y * half.y);
    /* Rounding would swamp the bulge of a flatter arc than this. */
    double least = values[3] != 0 ? 1e-100 : 1e-7;
    if (!(length > least && length < 1e100)) {
        add_step(parser, (PathStep){PATH_LINE, to});
        return;
    }
    Point along = {half.x / length, half.y / length};
    if (length > 1) {
        arc.radii = (Point){arc.radii.x * length, arc.radii.y * length};
        length = 1;
    }
    double aside = sqrt(1 - length * length) * (values[3] != 0 ? arc.turn : -arc.turn);
    Point middle = point_in_frame((Point){0, 0}, along, 0, aside);
    arc.center = point_in_frame((Point){(from.x + to.x) / 2, (from.y + to.y) / 2}, arc.axis,
                                -middle.x * arc.radii.x, -middle.y * arc.radii.y);
    /* The first halving is done here, as the chord of a nearly whole circle is lost in rounding. */
    Point top = point_in_frame((Point){0, 0}, along, 0, -arc.turn);
    add_arc_part(parser, &arc, point_in_frame(middle, along, -length, 0), top, arc_point(&arc, top));
    add_arc_part(parser, &arc, top, point_in_frame(middle, along, length, 0), to);
}

/* The last control point, mirrored in the pen, if the last command was one of these. */
static Point mirrored_control(const Parser *parser, const char *after) {
    Point pen = parser->pen;
    return strchr(after, parser->previous)
               ? (Point){2 * pen.x - parser->control.x, 2 * pen.y - parser->control.y}
               : pen;
}

static void add_command(Parser *parser, char command, const double *values) {
    Point pen = parser->pen;
    Point points[] = {{values[0], values[1]}, {values[2], values[3]}, {values[4], values[5]}};
    if (parser->previous == 'Z' && command != 'M')
        add_step(parser, (PathStep){PATH_MOVE, pen});
    switch (command) {
    case 'M':
        parser->start = points[0];
        add_step(parser, (PathStep){PATH_MOVE, points[0]});
        break;
    case 'L':
        add_step(parser, (PathStep){PATH_LINE, points[0]});
        break;
    case 'H':
        add_step(parser, (PathStep){PATH_LINE, {values[0], pen.y}});
        break;
    case 'V':
        add_step(parser, (PathStep){PATH_LINE, {pen.x, values[0]}});
        break;
    case 'C':
        add_step(parser, (PathStep){PATH_CURVE, points[2], {points[0], points[1]}});
        parser->control = points[1];
        break;
    case 'S':
        add_step(parser, (PathStep){PATH_CURVE, points[1], {mirrored_control(parser, "CS"), points[0]}});
        parser->control = points[0];
        break;
    case 'Q':
    case 'T':
        parser->control = command == 'Q' ? points[0] : mirrored_control(parser, "QT");
        add_step(parser, path_quadratic(pen, parser->control, points[command == 'Q']));
        break;
    case 'A':
        add_arc(parser, values);
        break;
    default:
        add_step(parser, (PathStep){PATH_CLOSE, parser->start});
    }
    parser->previous = command;
    bool is_back = parser->pen.x == parser->start.x && parser->pen.y == parser->start.y;
    if (parser->nodes && (command == 'M' || !is_back))
        buffer_append(parser->nodes, &parser->pen, sizeof(Point));
}

/* A letter and its arguments, which may repeat. Those that repeat after a move are lines. */
static bool read_command(Parser *parser) {
    char letter = *parser->at;
    size_t kind = 0;
    while (kind < COUNT_OF(COMMANDS) && (letter & ~0x20) != COMMANDS[kind].letter)
        kind++;
    if (!parser->previous && kind != 0)
        return parse_fail(parser, parser->at,
                          "it must start with M, as \"M 0 0 L 10 10\"; write a name as {name}");
    if (kind == COUNT_OF(COMMANDS))
        return parse_fail(parser, parser->at, "expected a command, one of M L H V C S Q T A Z");
    parser->at++;
    skip_spaces(parser);
    for (bool more = true; more; kind = MAX(kind, 1)) {
        const char *start = parser->at;
        double values[MAX_ARGUMENTS] = {0};
        if (!read_arguments(parser, letter, COMMANDS[kind].arguments, values))
            return false;
        add_command(parser, COMMANDS[kind].letter, values);
        if (parser->too_far)
            return parse_fail(parser, start, "the path goes over 1e9 from the origin");
        skip_separator(parser);
        more = *COMMANDS[kind].arguments && number_length(parser->at);
    }
    return true;
}

bool path_data_parse(const char *text, Buffer *steps, Buffer *nodes, Error *error) {
    Parser parser = {.text = text, .at = text, .steps = steps, .nodes = nodes, .error = error};
    skip_spaces(&parser);
    while (*parser.at)
        if (!read_command(&parser))
            return false;
    return !steps->failed || fail_memory(error);
}
