#include "pipeline/document/comma_slips.h"

#include "pipeline/base/text.h"

/* What the commas directly inside one pair of brackets are like. */
typedef struct {
    size_t count, spaced_count;
    bool alternate;      /* tight and spaced in turn, from a tight one */
    bool all_three_wide; /* as the padded colour [255,000,080] */
    const char *first_tight;
    const char *sure;     /* before a group such as 000 */
    const char *doubtful; /* a slip only if other commas have a space after them */
} Commas;

/* Of a whole number that ends at `end`; 0 if something else does. */
static size_t digits_before(const char *text, const char *end) {
    const char *start = end;
    while (start > text && is_digit(start[-1]))
        start--;
    return start > text && (is_name_letter(start[-1]) || start[-1] == '.') ? 0 : (size_t)(end - start);
}

static void note_comma(Commas *commas, const char *text, const char *comma) {
    size_t before = digits_before(text, comma);
    size_t after = count_digits(comma + 1);
    bool tight = before && after && !is_name_letter(comma[1 + after]);
    /* Decimals do not end in 0, but the corners in [0,0, 10,20] may. */
    bool splits = tight && (after == 3 ? before <= 2 : comma[after] != '0');
    commas->alternate = (!commas->count || commas->alternate) && (commas->count % 2 ? !tight : splits);
    commas->all_three_wide = (!commas->count || commas->all_three_wide) && before == 3 && after == 3;
    commas->count++;
    commas->spaced_count += comma[1] == ' ' || comma[1] == '\n';
    if (!tight)
        return;
    bool from_zero = *(comma - before) == '0';
    bool groups = before <= 3 && after == 3 && !from_zero;
    if (!commas->first_tight)
        commas->first_tight = comma;
    if (!commas->sure && groups && comma[1] == '0')
        commas->sure = comma;
    if (!commas->doubtful &&
        ((groups && before <= 2) || (before == 1 && from_zero && after <= 2 && comma[after] != '0')))
        commas->doubtful = comma;
}

static const char *judge(const Commas *commas) {
    if (commas->sure && !(commas->all_three_wide && commas->count == 2))
        return commas->sure;
    if (commas->doubtful && commas->spaced_count)
        return commas->doubtful;
    return commas->alternate && commas->count >= 3 && commas->count % 2 ? commas->first_tight : NULL;
}

const char *find_comma_in_number(const char *text) {
    enum { MAX_DEPTH = 8 };
    Commas open[MAX_DEPTH] = {{0}};
    size_t depth = 0;
    for (const char *at = text; *at && depth < MAX_DEPTH; at++) {
        if (*at == ',') {
            note_comma(&open[depth], text, at);
        } else if (*at == '(' || *at == '[') {
            if (++depth < MAX_DEPTH)
                open[depth] = (Commas){0};
        } else if ((*at == ')' || *at == ']') && depth) {
            if (judge(&open[depth--]))
                return judge(&open[depth + 1]);
        } else if (*at == '\'' || *at == '"') {
            at = strchr(at + 1, *at);
            if (!at)
                break;
        }
    }
    return judge(open);
}

void warn_of_comma(const Reporter *reporter, Position at, const char *text, const char *comma) {
    int before = (int)MIN(digits_before(text, comma), 20);
    int after = (int)MIN(count_digits(comma + 1), 20);
    report(reporter, SEVERITY_WARNING, at,
           "the comma makes %.*s two values; write %.*s%s%.*s for one, or put a space after the comma",
           before + 1 + after, comma - before, before, comma - before, after == 3 ? "" : ".", after,
           comma + 1);
}
