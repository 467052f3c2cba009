#include "pipeline/job/slips.h"

#include "pipeline/base/letters.h"
#include "pipeline/document/comma_slips.h"
#include "pipeline/expr/spelling.h"

/* An alias or a param may bring one node up many times. */
PRINTF_LIKE(3) static void warn_once(Loader *loader, Position at, const char *format, ...) {
    Error message;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&message, ERROR_INPUT, at, format, arguments);
    va_end(arguments);
    uint64_t key = text_key(message.text) ^ at.line * UINT64_C(0x9e3779b97f4a7c15) ^ at.column;
    loader->slips.given.record_nbytes = sizeof key;
    if (key_table_find(&loader->slips.given, key))
        return;
    if (key_table_put(&loader->slips.given, key))
        report(loader->reporter, SEVERITY_WARNING, at, "%s", message.text);
    else
        loader_out_of_memory(loader);
}

static Position position_in(const YamlNode *node, size_t offset) {
    return position_after((Position){node->at.line, node->at.column + node->quoted}, node->text, offset);
}

/* 1 for what is not a plain number. */
static uint64_t whole_or_one(const YamlNode *node) {
    uint64_t whole = 1;
    const char *end = node->kind == YAML_TEXT ? parse_whole(node->text, &whole) : NULL;
    return end && !*end ? whole : 1;
}

void survey_for_slips(Loader *loader, const YamlNode *root) {
    const YamlNode *ops = find_value(root, "ops");
    uint64_t least = MAX_MAXVAL;
    for (uint32_t i = 0; ops && ops->kind == YAML_LIST && i < ops->count; i++) {
        const YamlNode *op = ops->items[i];
        const YamlNode *maxval = find_value(op, "maxval");
        const YamlNode *type = find_value(op, "type");
        int choice =
            type && type->kind == YAML_TEXT ? field_find_choice(&COMMON_FIELDS[COMMON_TYPE], type->text) : -1;
        if (type && (choice < 0 || choice == IMAGE_BIT))
            least = 1;
        if (maxval)
            least = MIN(least, whole_or_one(maxval));
        else if (find_value(op, "size") || find_value(op, "path"))
            least = MIN(least, 255);
    }
    loader->slips.least_maxval = (uint32_t)least;
}

static void check_unseen(Loader *loader, const YamlNode *node, unsigned kinds) {
    UnseenLetter letter = find_unseen_letter(node->text, kinds);
    if (letter.name)
        warn_once(
            loader, position_in(node, letter.offset),
            "there is %s (U+%04X) here, which stays part of the text; delete it if it came with pasting",
            letter.name, letter.code);
}

static void check_comment(Loader *loader, const YamlNode *node, CommentKind least) {
    if (node->comment >= least)
        warn_once(
            loader, position_in(node, strlen(node->text)),
            "# starts a comment, so this is just '%.80s'; put the whole text in quotes, or a space after "
            "the # of a comment",
            node->text);
}

void check_text_slips(Loader *loader, const YamlNode *node, bool is_shown) {
    check_unseen(loader, node, UNSEEN_ZERO_WIDTH | UNSEEN_EDGE_SPACE);
    check_comment(loader, node, is_shown ? COMMENT_LIKE_TAG : COMMENT_LIKE_NUMBER);
}

void check_name_slips(Loader *loader, const YamlNode *node) {
    check_unseen(loader, node, UNSEEN_ZERO_WIDTH | UNSEEN_EDGE_SPACE | UNSEEN_INNER_SPACE);
}

void check_path_slips(Loader *loader, const YamlNode *node) {
    check_name_slips(loader, node);
    check_comment(loader, node, COMMENT_LIKE_NUMBER);
    Compiler names = loader_compiler(loader, "", "");
    for (const char *at = node->text; (at = strpbrk(at, "$%")); at++) {
        const char *name = at + 1 + (at[1] == '{');
        size_t length = 0;
        while (is_name_letter(name[length]))
            length++;
        bool is_format = *at == '%' && at[1 + count_digits(at + 1)] == 'd' && (at[1] == '0' || at[1] == 'd');
        if (is_format || (*at == '$' && length && compiler_find(&names, name, length) >= 0))
            warn_once(loader, position_in(node, (size_t)(at - node->text)),
                      "%c stays in the path as it is; a name goes in braces alone, as {index:05}", *at);
    }
}

/* The first whole word of the text that passes the test, or NULL. */
static const char *find_word(const char *text, bool (*passes)(const char *word, size_t length),
                             size_t *length) {
    for (; *text; text += MAX(*length, 1)) {
        for (*length = *text == '#'; is_name_letter(text[*length]) || text[*length] == '.';)
            ++*length;
        if (*length && passes(text, *length))
            return text;
    }
    return NULL;
}

static bool is_varying_call(const char *word, size_t length) {
    static const char *const CALLS[] = {"choice(", "uniform(", "randrange(", "randint(",
                                        "normal(", "files(",   "lines("};
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (has_prefix(word, CALLS[i]) && word[length] == '(' && !has_prefix(word + length, "(s)"))
            return true;
    return false;
}

/* Only braces are filled in, though any other field would work this text out. */
static void check_template(Loader *loader, const Compiler *compiler, const FieldSpec *spec,
                           const YamlNode *node) {
    size_t length = 0;
    const char *call = find_word(node->text, is_varying_call, &length);
    if (call) {
        warn_once(loader, position_in(node, (size_t)(call - node->text)),
                  "%s takes these very letters; to work %.*s() out, name it under params or let, and write "
                  "\"{NAME}\"",
                  spec->name, (int)length, call);
        return;
    }
    Arena scratch = {0};
    Compiler trial = {
        &scratch, compiler->names, compiler->name_count, "", "", .has_rows = compiler->has_rows};
    Error ignored;
    const Expr *expr = node->quoted ? NULL : expr_parse(&trial, node->text, node->at, &ignored);
    if (expr && (expr->kind == EXPR_NAME || expr->kind == EXPR_MEMBER))
        warn_once(
            loader, node->at,
            "%s takes these very letters; write \"{%.80s}\" for the value, or quote it if they are meant",
            spec->name, node->text);
    else if (expr && expr->varies && !trial.met_later_syntax && strpbrk(node->text, " (["))
        warn_once(loader, node->at,
                  "%s takes these very letters; to work them out, name them under params or let, and write "
                  "\"{NAME}\"; or quote them if they are meant",
                  spec->name);
    arena_free(&scratch);
}

/* Hexadecimal digits that read as a number, as 000080 or 00e000, and are not black anyway. */
static bool is_hex_colour(const char *word, size_t length) {
    return (length == 6 || length == 8 || (length == 3 && *word == '0')) &&
           strspn(word, "0123456789eE") >= length && strspn(word, "0") < length && is_digit(*word);
}

/* The number that a node spells out, or -1. */
static double plain_number(const YamlNode *node) {
    if (node->kind != YAML_TEXT || !*node->text || node->text[strspn(node->text, "0123456789.")])
        return -1;
    Arena scratch = {0};
    Error ignored;
    const Expr *expr = expr_parse(&(Compiler){.arena = &scratch}, node->text, node->at, &ignored);
    double number = expr && value_is_number(expr->constant) ? expr->constant : -1;
    arena_free(&scratch);
    return number;
}

static bool is_unit_draw(const YamlNode *node) {
    static const char *const FORMS[] = {"uniform(0, 1)", "uniform(0,1)", "uniform(0.0, 1.0)"};
    for (size_t i = 0; node->kind == YAML_TEXT && i < COUNT_OF(FORMS); i++)
        if (strcmp(node->text, FORMS[i]) == 0)
            return true;
    return false;
}

/* Other tools count samples up to 1, or up to 255 whatever the depth, and CSS its alpha up to 1. */
static void check_samples(Loader *loader, const YamlNode *node, const YamlNode *const *samples,
                          uint32_t count) {
    uint32_t maxval = loader->slips.least_maxval;
    double most = 0;
    bool has_point = false;
    for (uint32_t i = 0; i < count; i++) {
        double sample = is_unit_draw(samples[i]) ? 1 : plain_number(samples[i]);
        if (sample < 0)
            return;
        most = MAX(most, sample);
        has_point = has_point || strpbrk(samples[i]->text, ".(");
    }
    double alpha = count == 4 ? plain_number(samples[3]) : 0;
    if (most > 0 && most <= 1 && (has_point ? maxval > 1 : count >= 3 && maxval >= 255))
        warn_once(loader, node->at, "samples run to %u, not to 1, so this colour is all but black", maxval);
    else if (alpha > 0 && alpha <= 1 && maxval >= 255)
        warn_once(loader, samples[3]->at, "alpha runs to %u, not to 1, so this colour is all but clear",
                  maxval);
    else if (count >= 3 && most == 255 && maxval == MAX_MAXVAL)
        warn_once(
            loader, node->at,
            "samples run to 65535 here, not to 255, so this colour is all but black; \"#rrggbb\" is scaled");
}

static void check_colour(Loader *loader, const YamlNode *node) {
    size_t length = 0;
    bool is_choice = node->kind == YAML_TEXT && has_prefix(node->text, "choice(");
    const char *hex = node->kind == YAML_TEXT ? find_word(node->text, is_hex_colour, &length) : NULL;
    if (hex && (is_choice || length == strlen(node->text)))
        warn_once(loader, position_in(node, (size_t)(hex - node->text)),
                  "%.*s is read as a number, a level of gray; for the colour, write \"#%.*s\"", (int)length,
                  hex, (int)length, hex);
    else if (node->kind == YAML_TEXT)
        check_samples(loader, node, &node, 1);
    else if (node->kind == YAML_LIST && node->count >= 3 && node->count <= 4)
        check_samples(loader, node, node->items, node->count);
}

/* As 2024-09 or 1-5, which nobody means as a subtraction. */
static bool is_date_or_range(const char *text) {
    uint64_t first = 0;
    uint64_t second = 0;
    const char *sign = parse_whole(text, &first);
    if (!sign || (*sign != '-' && *sign != '/') || !parse_whole(sign + 1, &second) ||
        spelling_of_number(text, strlen(text), 0) != SPELLING_TEXT)
        return false;
    bool is_year = first >= 1950 && first < 2048 && second >= 10 && second <= 12;
    return *sign == '/' || first < second || is_year || sign[1] == '0' || strchr(sign + 1, '-');
}

static void warn_of_rounding(Loader *loader, Position at) {
    warn_once(
        loader, at,
        "this number is rounded, as a whole number is exact only up to 2^53; write a long seed directly "
        "after seed:, and quote other digits twice");
}

/* Version 2 keeps long digits as typed, until they are needed as a number. */
static void check_digits(Loader *loader, const YamlNode *node) {
    enum { EXACT_DIGITS = 15 };
    if (node && node->kind == YAML_TEXT && count_digits(node->text) > EXACT_DIGITS &&
        is_rounded_whole(node->text, plain_number(node)))
        warn_of_rounding(loader, position_in(node, 0));
}

static void check_number(Loader *loader, const FieldSpec *spec, const YamlNode *node) {
    for (uint32_t i = 0; node->kind == YAML_LIST && i < node->count; i++)
        check_number(loader, spec, node->items[i]);
    if (node->kind != YAML_TEXT)
        return;
    check_digits(loader, node);
    size_t digit_count = count_digits(node->text);
    bool counts = spec->type == FIELD_WHOLE || spec->type == FIELD_SIZE;
    if (counts && digit_count && digit_count <= 3 && *node->text != '0' &&
        strcmp(node->text + digit_count, ".000") == 0)
        warn_once(loader, node->at, "the point is a decimal point, so %s is %.*s; write thousands as %.*s000",
                  spec->name, (int)digit_count, node->text, (int)digit_count, node->text);
    else if (is_date_or_range(node->text))
        warn_once(loader, node->at,
                  "%s works %.40s out as arithmetic; write a plain number, a draw such as uniform(a, b), or "
                  "spaces around the sign if it is meant",
                  spec->name, node->text);
}

typedef struct {
    Loader *loader;
    const Compiler *compiler;
    const FieldSpec *spec;
    const YamlNode *lets;
} FieldCheck;

/* `levels` of lists lie between the node and the field's single values. Names are followed a few steps. */
static void check_values(const FieldCheck *check, const YamlNode *node, int levels, int steps_left) {
    Loader *loader = check->loader;
    const char *name = node->kind == YAML_TEXT ? node->text : "";
    bool picks = has_prefix(name, "choice(");
    name += picks ? strlen("choice(") : 0;
    size_t length = strcspn(name, picks ? ")" : "[");
    int slot = *name && steps_left ? compiler_find(check->compiler, name, length) : -1;
    if (slot >= FIRST_NAMED_SLOT) {
        bool is_let = (uint32_t)slot >= loader->job->first_let;
        const YamlNode *value =
            is_let ? find_value(check->lets, check->compiler->names[slot]) : loader->definitions[slot];
        bool is_axis = uses_has(&loader->axes, (uint32_t)slot) && value && value->kind == YAML_LIST;
        if (value && value->weight <= MAX_FIELD_LIST)
            check_values(check, value, levels + is_axis + (name[length] != 0), steps_left - 1);
    } else if (levels) {
        for (uint32_t i = 0; node->kind == YAML_LIST && i < node->count; i++)
            check_values(check, node->items[i], levels - 1, steps_left && node->count <= 16 ? 1 : 0);
    } else if (check->spec->type == FIELD_COLOR || check->spec->type == FIELD_COLORS) {
        check_colour(loader, node);
    } else {
        check_number(loader, check->spec, node);
    }
}

void check_field_slips(Loader *loader, const Compiler *compiler, const FieldSpec *spec, const YamlNode *node,
                       const YamlNode *map) {
    FieldCheck check = {loader, compiler, spec, find_value(map, "let")};
    if (spec->type == FIELD_TEMPLATE && node->kind == YAML_TEXT)
        check_template(loader, compiler, spec, node);
    else if (spec->type != FIELD_LABEL)
        check_values(&check, node, spec->type == FIELD_COLORS, 2);
}

/* shape == sqaure is never true. */
static void check_equality(Loader *loader, const Expr *expr) {
    const Matrix *matrix = &loader->job->matrix;
    const Expr *name = expr->operands[0];
    const Expr *word = expr->operands[1];
    for (uint32_t i = 0; name->kind == EXPR_NAME && word->is_bare_word && i < matrix->axis_count; i++) {
        const Axis *axis = &matrix->axes[i];
        if (axis->slot == name->slot && axis->count && !loader->override_count &&
            !value_is_number(value_as_number(word->constant)) && !axis_has(axis, word->constant))
            warn_once(loader, word->at, "the axis '%s' never has the value %s", axis->name,
                      value_summary(word->constant).text);
    }
}

static void check_operands(Loader *loader, const Expr *expr) {
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = expr->operands[i];
        if (operand->kind == EXPR_NAME && expr_is(expr, EXPR_TAKES_NUMBERS))
            check_digits(loader, loader->definitions[operand->slot]);
        check_operands(loader, operand);
    }
    if (expr->kind == EXPR_EQUAL || expr->kind == EXPR_UNEQUAL)
        check_equality(loader, expr);
}

void check_expression_slips(Loader *loader, const Compiler *compiler, const YamlNode *node,
                            const Expr *expr) {
    const char *comma = find_comma_in_number(node->text);
    if (comma)
        warn_of_comma(loader->reporter, position_in(node, (size_t)(comma - node->text)), node->text, comma);
    if (compiler->rounded_at.column && !value_typed(expr->constant))
        warn_of_rounding(loader, compiler->rounded_at);
    if (expr->is_bare_word)
        check_comment(loader, node, COMMENT_LIKE_NUMBER);
    check_unseen(loader, node, UNSEEN_ZERO_WIDTH);
    check_operands(loader, expr);
}

static void note_lost_spelling(Loader *loader, Setting value) {
    Setting *first = &loader->slips.lost;
    if (!first->expr || value.at.line < first->at.line)
        *first = value;
}

void warn_of_lost_spelling(Loader *loader) {
    Setting lost = loader->slips.lost;
    const TypedNumber *typed = lost.expr ? value_typed(lost.expr->constant) : NULL;
    if (typed)
        report(loader->reporter, SEVERITY_WARNING, lost.at,
               "in version 1, %s is the number %s; to keep it as typed, write version: 2 or quote it twice: "
               "\"'%s'\"",
               typed->spelling, value_summary(typed->number).text, typed->spelling);
}

/* 640-1 and 0.50 may well be meant as numbers, so they count only once a template shows them. 1.0 and 1e6
 * never do. */
static void check_spelling(Loader *loader, int slot, Value value, Position at) {
    const ValueList *list = value_list(value);
    for (uint32_t i = 0; list && i < list->count; i++)
        check_spelling(loader, slot, list->items[i], at);
    const TypedNumber *typed = value_typed(value);
    /* Long digits, and the 000 of 1,000, get warnings of their own. */
    if (!typed || fabs(typed->number) >= 0x1p53 || strcmp(typed->spelling, "000") == 0)
        return;
    const char *text = typed->spelling;
    bool is_sum = strchr(text + 1, '-') && !strpbrk(text, "eE") && !is_date_or_range(text);
    bool is_version =
        strchr(text, '.') && !strpbrk(text, "eE-") && typed->number > 1 && !value_is_whole(typed->number);
    Error error;
    Setting setting = {expr_constant(&(Compiler){.arena = &loader->job->arena}, value, at, &error), at};
    if (!setting.expr)
        loader_error(loader, &error);
    else if (typed->is_text && !is_sum)
        note_lost_spelling(loader, setting);
    else if ((is_sum || is_version) && slot >= 0 && !loader->slips.doubtful[slot].expr)
        loader->slips.doubtful[slot] = setting;
}

void check_lost_spelling(Loader *loader, const char *name, const Expr *typed) {
    Compiler names = loader_compiler(loader, "", "");
    if (typed->kind == EXPR_CONSTANT)
        check_spelling(loader, compiler_find(&names, name, strlen(name)), typed->constant, typed->at);
    for (uint32_t i = typed->kind == EXPR_IF; expr_is(typed, EXPR_PASSES_ON) && i < typed->operand_count; i++)
        check_lost_spelling(loader, name, typed->operands[i]);
}

void check_shown_names(Loader *loader, const Expr *expr) {
    Setting doubtful = loader->slips.doubtful[expr->slot];
    if (expr_is(expr, EXPR_READS_SLOT) && doubtful.expr && !expr->width && expr->precision <= 0)
        note_lost_spelling(loader, doubtful);
    for (uint32_t i = 0; expr->kind == EXPR_TEMPLATE && i < expr->operand_count; i++)
        check_shown_names(loader, expr->operands[i]);
}
