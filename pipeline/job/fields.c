#include "pipeline/job/fields.h"

#include "pipeline/expr/spelling.h"
#include "pipeline/job/colors.h"

typedef struct {
    const FieldSpec *spec;
    Format format;
    Position at;
    Error *error;
    bool is_computed;
} Reading;

__attribute__((cold)) static bool mistyped(const Reading *reading, const char *wanted, Value value) {
    error_set(reading->error, ERROR_INPUT, reading->at, "%s needs %s, not %s", reading->spec->name, wanted,
              value_summary(value).text);
    if (value_word(value))
        append_number_hint(value_word(value), reading->error);
    return false;
}

static bool check_whole(const Reading *reading, Value value) {
    return value_is_whole(value) ||
           fail_at(reading->error, reading->at, "%s needs a whole number, not %.15g; use // or round()",
                   reading->spec->name, value);
}

KERNEL_FN bool read_number(const Reading *reading, Value value, double *number) {
    const FieldSpec *spec = reading->spec;
    if (!value_is_number(value))
        value = value_as_numeral(value);
    if (!(value >= spec->min && value <= spec->max)) {
        if (!value_is_number(value))
            return mistyped(reading, "a number or a known name", value);
        return fail_at(reading->error, reading->at, "%s must be from %.16g to %.16g, not %.15g", spec->name,
                       spec->min, spec->max, value);
    }
    *number = value + 0.0;
    return (spec->type != FIELD_WHOLE && spec->type != FIELD_SIZE && spec->type != FIELD_SHAPE) ||
           check_whole(reading, value);
}

/* As 640x480, with X or a multiplication sign too. */
static bool split_dimensions(const char *word, Value *pair) {
    uint64_t first = 0;
    uint64_t second = 0;
    const char *at = parse_whole(word, &first);
    if (!at)
        return false;
    at += strspn(at, " ");
    size_t sign_nbytes = has_prefix(at, "\xc3\x97") ? 2 : (size_t)(*at == 'x' || *at == 'X');
    at = sign_nbytes ? parse_whole(at + sign_nbytes + strspn(at + sign_nbytes, " "), &second) : NULL;
    pair[0] = (double)first;
    pair[1] = (double)second;
    return at && !*at;
}

KERNEL_FN bool read_point(const Reading *reading, Value value, Point *point) {
    FieldType type = reading->spec->type;
    bool takes_one = type != FIELD_POINT && type != FIELD_POINTS;
    const ValueList *list = value_list(value);
    if (list && list->count == 2)
        return read_number(reading, list->items[0], &point->x) &&
               read_number(reading, list->items[1], &point->y);
    if (list && list->count == 1 && takes_one) {
        value = list->items[0];
        list = value_list(value);
    }
    const char *word = value_word(value_as_numeral(value));
    Value pair[2] = {value, type == FIELD_SHAPE ? 1 : value};
    if (!takes_one || list || (word && !split_dimensions(word, pair)))
        return mistyped(reading, takes_one ? "one number or two, as [640, 480]" : "a point, as [x, y]",
                        value);
    return read_number(reading, pair[0], &point->x) && read_number(reading, pair[1], &point->y);
}

/* A sample that is no whole number from 0 to the maxval. */
static bool read_odd_sample(const Reading *reading, Value value, int32_t *sample) {
    int32_t maxval = reading->format.layout.maxval;
    const char *name = reading->spec->name;
    value = value_as_numeral(value);
    if (!value_is_number(value))
        return mistyped(reading, "numbers inside [r, g, b]", value);
    *sample = (int32_t)round_half_up(CLAMP(value, 0, maxval));
    if (reading->is_computed || *sample == value)
        return true;
    if (value > 0 && value < 1)
        return fail_at(
            reading->error, reading->at,
            "%s needs a whole number, not %.15g; samples, and alpha, run to the maxval and not to 1", name,
            value);
    if (value >= 0 && value <= maxval)
        return check_whole(reading, value);
    return fail_at(reading->error, reading->at, "a sample in %s must be from 0 to the maxval, %d, not %.15g",
                   name, maxval, value);
}

KERNEL_FN bool read_sample(const Reading *reading, Value value, int32_t *sample) {
    bool inside = value >= 0 && value <= reading->format.layout.maxval;
    *sample = inside ? (int32_t)value : 0;
    return (inside && *sample == value) || read_odd_sample(reading, value, sample);
}

static bool read_color_word(const Reading *reading, const char *word, Color *color) {
    if (color_from_word(word, color)) {
        *color = color_convert(*color, 255, reading->format.layout);
        return true;
    }
    error_set(reading->error, ERROR_INPUT, reading->at, "unknown colour '%.80s'", word);
    Suggestion suggestion = {.typed = word};
    colors_offer_names(&suggestion);
    const char *digits = word + (has_prefix(word, "0x") ? 2 : 0);
    size_t digit_count = strspn(digits, "0123456789abcdefABCDEF");
    if (!digits[digit_count] && (digit_count == 3 || digit_count == 6 || digit_count == 8))
        error_append(reading->error, "; write \"#%s\"", digits);
    else if (!suggestion_append(&suggestion, reading->error))
        error_append(reading->error,
                     "; use a CSS name, \"#rgb\", \"#rrggbb\", \"#rrggbbaa\", a number or [r, g, b]");
    return false;
}

KERNEL_FN bool read_color(const Reading *reading, Value value, Color *color) {
    const ValueList *list = value_list(value);
    const char *word = value_word(value);
    if (word)
        return read_color_word(reading, word, color);
    Layout layout = reading->format.layout;
    uint32_t count = list ? list->count : 1;
    /* On plain RGB, two samples are more likely a slip than gray and alpha. */
    if (list && count != 3 && count != 4 && (count != 2 || (layout.type == IMAGE_RGB && !layout.alpha)))
        return mistyped(reading, "three samples, as [r, g, b], or four with alpha", value);
    int32_t samples[4] = {0};
    for (uint32_t i = 0; i < count; i++)
        if (!read_sample(reading, list ? list->items[i] : value, &samples[i]))
            return false;
    *color = count < 3 ? color_gray(samples[0]) : color_make(samples[0], samples[1], samples[2]);
    if (layout.type != IMAGE_RGB)
        *color = color_gray(color_luma(*color));
    if (count % 2 == 0)
        color->a = samples[count - 1];
    return true;
}

static bool read_matrix(const Reading *reading, Value value, Arena *arena, FieldValue *field) {
    const ValueList *rows = value_list(value);
    double *numbers = ARENA_NEW(arena, double, 9);
    if (!numbers)
        return fail_memory(reading->error);
    field->numbers = numbers;
    field->count = rows ? 3 * rows->count : 0;
    bool fits = field->count == 6 || field->count == 9;
    for (uint32_t i = 0; fits && i < field->count; i++) {
        const ValueList *row = value_list(rows->items[i / 3]);
        fits = row && row->count == 3;
        if (fits && !read_number(reading, row->items[i % 3], &numbers[i]))
            return false;
    }
    return fits || mistyped(reading, "two or three rows of three, as [[1, 0, 0], [0, 1, 0]]", value);
}

int field_find_choice(const FieldSpec *spec, const char *word) {
    static const char *const BOOLEANS[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    bool boolean = spec->type == FIELD_BOOLEAN;
    const char *const *choices = boolean ? BOOLEANS : spec->choices;
    for (int i = 0; choices && choices[i]; i++)
        if (same_word(word, choices[i]) || (same_word(word, "grey") && same_word(choices[i], "gray")) ||
            (same_word(word, "centre") && same_word(choices[i], "center")))
            return boolean ? i % 2 : i;
    return -1;
}

static bool read_choice(const Reading *reading, Value value, int *choice) {
    value = value_typed(value) ? value_typed(value)->number : value;
    const char *word = value_word(value);
    *choice = field_find_choice(reading->spec, word ? word : value_summary(value).text);
    if (*choice >= 0)
        return true;
    if (reading->spec->type == FIELD_BOOLEAN)
        return mistyped(reading, "true or false", value);
    error_set(reading->error, ERROR_INPUT, reading->at, "unknown %s %s", reading->spec->name,
              value_summary(value).text);
    suggest_from(word ? word : "", reading->spec->choices, reading->error);
    return false;
}

static bool read_color_or_choice(const Reading *reading, Value value, FieldValue *field) {
    const char *word = value_word(value);
    field->choice = word ? field_find_choice(reading->spec, word) : -1;
    field->text = field->choice >= 0 ? word : NULL;
    if (field->text || read_color(reading, value, &field->color))
        return true;
    for (const char *const *choice = reading->spec->choices; word && *choice; choice++)
        error_append(reading->error, choice == reading->spec->choices ? "; or write %s" : " or %s", *choice);
    return false;
}

static bool read_list(const Reading *reading, Value value, Arena *arena, FieldValue *field) {
    const ValueList *list = value_list(value);
    if (!list || !list->count || list->count > MAX_FIELD_LIST)
        return mistyped(reading, "a list of 1 to 4096 entries", value);
    void *items = arena_alloc(arena, list->count * sizeof(Point));
    if (!items)
        return fail_memory(reading->error);
    field->numbers = items;
    field->count = list->count;
    bool ok = true;
    for (uint32_t i = 0; ok && i < list->count; i++) {
        if (reading->spec->type == FIELD_NUMBERS)
            ok = read_number(reading, list->items[i], (double *)items + i);
        else if (reading->spec->type == FIELD_POINTS)
            ok = read_point(reading, list->items[i], (Point *)items + i);
        else
            ok = read_color(reading, list->items[i], (Color *)items + i);
    }
    return ok;
}

bool field_from_value(const FieldSpec *spec, Value value, Format format, Arena *arena, FieldValue *field,
                      Error *error) {
    Reading reading = {spec, format, field->at, error, field->is_computed};
    field->given = true;
    switch (spec->type) {
    case FIELD_WHOLE:
    case FIELD_NUMBER:
        return read_number(&reading, value, &field->number);
    case FIELD_BOOLEAN:
    case FIELD_CHOICE:
        return read_choice(&reading, value, &field->choice);
    case FIELD_COLOR:
        return spec->choices ? read_color_or_choice(&reading, value, field)
                             : read_color(&reading, value, &field->color);
    case FIELD_NUMBERS:
    case FIELD_POINTS:
    case FIELD_COLORS:
        return read_list(&reading, value, arena, field);
    case FIELD_MATRIX:
        return read_matrix(&reading, value, arena, field);
    case FIELD_TEMPLATE:
    case FIELD_LABEL:
        field->number = value;
        field->text = value_word(value);
        return true;
    default:
        return read_point(&reading, value, &field->point);
    }
}

static void hash_colors(Value value, Hasher *hasher) {
    const ValueList *list = value_list(value);
    const char *word = value_word(value);
    Color color;
    if (list) {
        hasher_add_whole(hasher, VALUE_TAG_LIST | list->count);
        for (uint32_t i = 0; i < list->count; i++)
            hash_colors(list->items[i], hasher);
    } else if (word && color_from_word(word, &color)) {
        hasher_add_whole(hasher, VALUE_TAG_WORD | (uint32_t)(color.r << 16 | color.g << 8 | color.b));
        if (color.a < 255)
            hasher_add_whole(hasher, VALUE_TAG_WORD | UINT64_C(1) << 32 | (uint32_t)color.a);
    } else {
        value_hash(value, hasher);
    }
}

static bool is_two_numbers(FieldType type) {
    return type == FIELD_POINT || type == FIELD_PAIR || type == FIELD_SIZE || type == FIELD_SHAPE;
}

void field_hash(const FieldSpec *spec, Value value, Hasher *hasher) {
    Error ignored;
    Reading reading = {.spec = spec, .error = &ignored};
    Point point = {0, 0};
    int choice = 0;
    if (spec->type == FIELD_COLOR || spec->type == FIELD_COLORS) {
        hash_colors(value, hasher);
    } else if ((spec->type == FIELD_BOOLEAN || spec->type == FIELD_CHOICE) &&
               read_choice(&reading, value, &choice)) {
        value_hash(choice, hasher);
    } else if (is_two_numbers(spec->type) && read_point(&reading, value, &point)) {
        value_hash(point.x, hasher);
        value_hash(point.y, hasher);
    } else {
        value_hash(value, hasher);
    }
}
