/* Slips in numbers and expressions, and the way from a field to the values that it names. */
#include "pipeline/document/comma_slips.h"
#include "pipeline/expr/spelling.h"
#include "pipeline/job/slips.h"

static void warn_of_rounding(Loader *loader, Position at) {
    warn_once(
        loader, at,
        "this number is rounded, as a whole number is exact only up to 2^53; write a long seed directly "
        "after seed:, and quote other digits twice");
}

/* Version 2 keeps long digits as typed, until they are needed as a number. */
static void check_digits(Loader *loader, const YamlNode *node) {
    enum { EXACT_DIGITS = 15 };
    size_t digit_count = node && node->kind == YAML_TEXT ? count_digits(node->text) : 0;
    if (digit_count <= EXACT_DIGITS || node->text[digit_count])
        return;
    Arena scratch = {0};
    Compiler nameless = {.arena = &scratch};
    expr_parse(&nameless, node->text, node->at, &(Error){0});
    arena_free(&scratch);
    if (nameless.rounded_at.column)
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
        check_color_slips(loader, node);
    } else {
        check_number(loader, check->spec, node);
    }
}

void check_field_slips(Loader *loader, const Compiler *compiler, const FieldSpec *spec, const YamlNode *node,
                       const YamlNode *map) {
    FieldCheck check = {loader, compiler, spec, find_value(map, "let")};
    if (spec->type == FIELD_TEMPLATE && node->kind == YAML_TEXT)
        check_template_slips(loader, compiler, spec, node);
    else if (spec->type != FIELD_LABEL)
        check_values(&check, node, spec->type == FIELD_COLORS, 2);
}

static bool list_may_hold(const Expr *list, Value word) {
    const ValueList *items = list->kind == EXPR_CONSTANT ? value_list(list->constant) : NULL;
    bool found = !items || list->is_from_files;
    for (uint32_t i = 0; !found && i < items->count; i++)
        found = value_equal(items->items[i], word);
    return found;
}

/* False only for a choice among constants, none of which is the word. */
static bool may_pick(const Expr *expr, Value word) {
    if (!expr || (expr->kind != EXPR_CHOICE && expr->kind != EXPR_WEIGHTED_CHOICE))
        return true;
    if (expr->kind == EXPR_WEIGHTED_CHOICE || expr->operand_count == 1)
        return list_may_hold(expr->operands[0], word);
    bool found = false;
    for (uint32_t i = 0; i < expr->operand_count; i++)
        found = found || expr->operands[i]->kind != EXPR_CONSTANT ||
                value_equal(expr->operands[i]->constant, word);
    return found;
}

/* shape == sqaure is never true. */
static void check_equality(Loader *loader, const Expr *name, const Expr *word) {
    const Matrix *matrix = &loader->job->matrix;
    if (name->kind != EXPR_NAME || word->kind != EXPR_CONSTANT ||
        !value_word(value_as_number(word->constant)) || value_as_switch(word->constant) >= 0 ||
        loader->override_count)
        return;
    bool possible = may_pick(loader->slips.meanings[name->slot], word->constant);
    for (uint32_t i = 0; i < matrix->axis_count; i++)
        if (matrix->axes[i].slot == name->slot && matrix->axes[i].count)
            possible = axis_has(&matrix->axes[i], word->constant);
    if (!possible)
        warn_once(loader, word->at, "'%s' never has the value %s", loader->names[name->slot],
                  value_summary(word->constant).text);
}

static bool is_half_or_whole_turn(const char *word, size_t length) {
    return has_prefix(word, "3.14") || has_prefix(word, "6.28") || (length == 2 && has_prefix(word, "pi")) ||
           (length == 2 && has_prefix(word, "PI")) || (length == 3 && has_prefix(word, "tau"));
}

static bool is_wave_call(const char *word, size_t length) {
    return length == 3 && (has_prefix(word, "sin(") || has_prefix(word, "cos(") || has_prefix(word, "tan("));
}

/* sin(2 * pi * x), and sin(a * pi / 180), are written for radians. x * 180 / pi converts from them. */
static void check_radians(Loader *loader, const YamlNode *node) {
    size_t length = 0;
    for (const char *at = node->text; (at = find_word(at, is_wave_call, &length)); at += length) {
        const char *end = at + length + 1;
        for (int depth = 1; *end && depth; end++)
            depth += (*end == '(') - (*end == ')');
        const char *turn = find_word(at, is_half_or_whole_turn, &(size_t){0});
        if (turn && turn < end && !memmem(at, (size_t)(turn - at), "180", 3) &&
            !memmem(at, (size_t)(turn - at), "360", 3) && !strstr(turn, "* 180") && !strstr(turn, "*180")) {
            warn_once(loader, position_in(node, (size_t)(turn - node->text)),
                      "%.3s() takes degrees, and this looks like radians; a whole turn is 360", at);
            return;
        }
    }
}

static void check_operands(Loader *loader, const Expr *expr) {
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = expr->operands[i];
        if (operand->kind == EXPR_NAME && expr_is(expr, EXPR_TAKES_NUMBERS))
            check_digits(loader, loader->definitions[operand->slot]);
        check_operands(loader, operand);
    }
    for (uint32_t i = 0; (expr->kind == EXPR_EQUAL || expr->kind == EXPR_UNEQUAL) && i < 2; i++)
        check_equality(loader, expr->operands[i], expr->operands[1 - i]);
}

void check_expression_slips(Loader *loader, const Compiler *compiler, const YamlNode *node,
                            const Expr *expr) {
    const char *comma = find_comma_in_number(node->text);
    if (comma)
        warn_of_comma(loader->reporter, position_in(node, (size_t)(comma - node->text)), node->text, comma);
    if (compiler->rounded_at.column && !value_typed(expr->constant))
        warn_of_rounding(loader, compiler->rounded_at);
    check_parsed_text_slips(loader, node, expr->is_bare_word);
    check_operands(loader, expr);
    check_radians(loader, node);
}

void check_idle_keys(Loader *loader, const Op *op) {
    const Setting *common = op->common;
    Setting apart = common[common[COMMON_OVERLAP].expr ? COMMON_OVERLAP : COMMON_DISTANCE];
    if (apart.expr && !common[COMMON_REPEAT].expr)
        warn_once(
            loader, apart.at,
            "avoid keeps an op's own repetitions apart, and this op has no repeat; to keep several kinds "
            "of shape apart, repeat a one-of");
    if (common[COMMON_KEYPOINTS].expr && !common[COMMON_LABEL].expr)
        warn_once(loader, common[COMMON_KEYPOINTS].at, "only an object has keypoints; give this op a label");
}
