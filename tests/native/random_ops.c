#include "tests/native/random_ops.h"

typedef struct {
    Buffer *text;
    Canvas canvas;
    Random *random;
} Pen;

void put_canvas(Buffer *text, Canvas canvas) {
    buffer_printf(text, ", size: [%d, %d], type: %s, maxval: %d%s", canvas.width, canvas.height, canvas.type,
                  canvas.maxval, canvas.alpha ? ", alpha: true" : "");
}

static bool one_in(const Pen *pen, int count) {
    return random_between(pen->random, 1, count) == 1;
}

/* A draw differs between items and repetitions. Halves put pixel centres on edges. */
static void put_number(const Pen *pen, const FieldSpec *field, double low, double high) {
    low = MAX(low, field->min);
    high = MIN(high, field->max);
    double halves = floor(2 * (low + (high - low) * random_fraction(pen->random))) / 2;
    if (one_in(pen, 3))
        buffer_printf(pen->text, "%.17g", MAX(halves, low));
    else
        buffer_printf(pen->text, "\"uniform(%.17g, %.17g)\"", low, high);
}

/* A field with a limit of its own, as a blur's sigma, costs time, so it stays small. */
static void put_amount(const Pen *pen, const FieldSpec *field) {
    if (field->min < 0)
        put_number(pen, field, -360, 360);
    else if (field->max < MAX_COORDINATE || one_in(pen, 2))
        put_number(pen, field, 0, 5);
    else
        put_number(pen, field, 0, MAX(pen->canvas.width, pen->canvas.height) / 2.0);
}

static void put_point(const Pen *pen, const FieldSpec *field) {
    double margin = one_in(pen, 12) ? MAX_COORDINATE : 6;
    buffer_putc(pen->text, '[');
    put_number(pen, field, -margin, pen->canvas.width + margin);
    buffer_puts(pen->text, ", ");
    put_number(pen, field, -margin, pen->canvas.height + margin);
    buffer_putc(pen->text, ']');
}

static void put_color(const Pen *pen) {
    int end = pen->canvas.maxval + 1;
    buffer_printf(pen->text, "[randrange(%d), randrange(%d), randrange(%d)]", end, end, end);
}

static void put_list(const Pen *pen, const FieldSpec *field) {
    int count =
        field->type == FIELD_POINTS ? random_between(pen->random, 3, 9) : random_between(pen->random, 2, 4);
    double step = (field->max - field->min) / count;
    for (int i = 0; i < count; i++) {
        buffer_puts(pen->text, i ? ", " : "[");
        if (field->type == FIELD_POINTS)
            put_point(pen, field);
        else if (field->type == FIELD_COLORS)
            put_color(pen);
        else
            put_number(pen, field, field->min + i * step, field->min + (i + 1) * step);
    }
    buffer_putc(pen->text, ']');
}

static void put_choice(const Pen *pen, const FieldSpec *field, int turn) {
    int count = 1;
    while (field->choices[count])
        count++;
    buffer_puts(pen->text, field->choices[turn % count]);
}

static void put_size(const Pen *pen) {
    bool tiny = one_in(pen, 4);
    int width = random_between(pen->random, 1, tiny ? 9 : pen->canvas.width * 3 / 2 + 1);
    int height =
        tiny ? random_between(pen->random, 1, 9)
             : random_between(pen->random, pen->canvas.height / 2 + 1, pen->canvas.height * 3 / 2 + 1);
    buffer_printf(pen->text, "[%d, %d]", width, height);
}

static void put_value(const Pen *pen, const FieldSpec *field, int turn) {
    switch (field->type) {
    case FIELD_WHOLE:
        buffer_printf(pen->text, "%d",
                      random_between(pen->random, (int)MAX(field->min, -9),
                                     (int)MIN(field->max, one_in(pen, 2) && field->max > 5000 ? 65535 : 12)));
        break;
    case FIELD_NUMBER:
        put_amount(pen, field);
        break;
    case FIELD_BOOLEAN:
        buffer_puts(pen->text, one_in(pen, 2) ? "true" : "false");
        break;
    case FIELD_CHOICE:
        put_choice(pen, field, turn);
        break;
    case FIELD_POINT:
        put_point(pen, field);
        break;
    case FIELD_PAIR:
        buffer_putc(pen->text, '[');
        put_amount(pen, field);
        buffer_puts(pen->text, ", ");
        put_amount(pen, field);
        buffer_putc(pen->text, ']');
        break;
    case FIELD_SIZE:
    case FIELD_SHAPE:
        put_size(pen);
        break;
    case FIELD_COLOR:
        put_color(pen);
        break;
    case FIELD_NUMBERS:
    case FIELD_POINTS:
    case FIELD_COLORS:
        put_list(pen, field);
        break;
    case FIELD_MATRIX:
        buffer_puts(pen->text, "[[0.9, 0.2, 1], [-0.1, 1.1, 2], [0.0001, 0, 1]]");
        break;
    case FIELD_TEMPLATE:
    case FIELD_LABEL:
        buffer_puts(pen->text, one_in(pen, 2) ? "\"Wg#{index:03}\\n~|jy\""
                                              : "\"M{index} 2C60-9 9 70 30 30a9 14 20 1 1 9 2zm9 9h20v9\"");
        break;
    }
}

static void put_field(const Pen *pen, const FieldSpec *field, int turn) {
    buffer_printf(pen->text, ", %s: ", field->name);
    put_value(pen, field, turn);
}

static void put_members(const Pen *pen, const char *picture) {
    for (int member = 0, count = random_between(pen->random, 1, 3); member < count; member++) {
        const OpSpec *spec = NULL;
        while (!spec || spec->role != OP_SHAPE)
            spec = OP_SPECS[random_between(pen->random, 0, OP_KIND_COUNT - 1)];
        buffer_printf(pen->text, "%s{op: %s", member ? ", " : ", ops: [", spec->name);
        put_random_fields(pen->text, spec, pen->canvas, member, picture, pen->random);
        buffer_putc(pen->text, '}');
    }
    buffer_putc(pen->text, ']');
}

static void put_placing(const Pen *pen) {
    if (one_in(pen, 4)) {
        buffer_printf(pen->text, ", transform: {about: [%d, %d], angle: %d, scale: 0.%d}",
                      pen->canvas.width / 2, pen->canvas.height / 2, random_between(pen->random, -1, 1) * 25,
                      random_between(pen->random, 3, 9));
    } else if (one_in(pen, 6)) {
        buffer_puts(pen->text, ", transform: {matrix: ");
        put_value(pen, &COMMON_FIELDS[COMMON_MATRIX], 0);
        buffer_putc(pen->text, '}');
    }
    buffer_puts(pen->text, one_in(pen, 6) ? ", avoid: {overlap: 0.5, tries: 3}" : "");
}

void put_random_fields(Buffer *text, const OpSpec *spec, Canvas canvas, int turn, const char *picture,
                       Random *random) {
    Pen pen = {text, canvas, random};
    bool had_choice = false;
    for (const FieldSpec *field = spec->fields; field->name; field++) {
        bool in_turn = field->type == FIELD_CHOICE && !had_choice;
        had_choice = had_choice || in_turn;
        if (in_turn || field->required || one_in(&pen, 2))
            put_field(&pen, field, in_turn ? turn : random_between(random, 0, 999));
    }
    if (op_is(spec, OP_TAKES_INPUT) && one_in(&pen, 8))
        buffer_puts(text, ", when: index % 2");
    if (!op_is(spec, OP_DRAWS_SHAPES))
        return;
    put_placing(&pen);
    if (op_is(spec, OP_HAS_MEMBERS))
        put_members(&pen, picture);
    /* Now and then more marks than a 32-bit mask or a block of 256 threads holds. */
    bool crowded = canvas.width * canvas.height < 2000 && spec->role == OP_SHAPE && one_in(&pen, 4);
    buffer_printf(text, ", repeat: %d", crowded ? 300 : random_between(random, 1, 6));
    buffer_puts(text, one_in(&pen, 4) ? "" : ", label: shape");
    if (picture && (op_is(spec, OP_PASTES) || one_in(&pen, 4)))
        buffer_printf(text, ", source: %s", picture);
    else
        put_field(&pen, &COMMON_FIELDS[COMMON_COLOR], 0);
    for (int common = COMMON_OPACITY; common <= COMMON_ANTIALIAS; common++)
        if (one_in(&pen, 2))
            put_field(&pen, &COMMON_FIELDS[common], 0);
}
