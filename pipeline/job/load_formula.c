#include "pipeline/job/load_formula.h"

#include "pipeline/job/colors.h"
#include "pipeline/job/slips.h"

static const char *const NAMES[FORMULA_NAME_COUNT] = {
    [FORMULA_X] = "x",
    [FORMULA_Y] = "y",
    [FORMULA_WIDTH] = "width",
    [FORMULA_HEIGHT] = "height",
    [FORMULA_PIXEL] = "pixel",
    [FORMULA_BLOCK_X] = "block_x",
    [FORMULA_BLOCK_Y] = "block_y",
    [FORMULA_THREAD_X] = "thread_x",
    [FORMULA_THREAD_Y] = "thread_y",
    [FORMULA_WARP] = "warp",
};

static const ExternalFunction PIXEL_FUNCTIONS[] = {
    {"sample(ID, x, y)", 3, .takes_id = true},
    {"perlin(x, y)", 2},
    {0},
};

static bool is_colour(const char *word) {
    return color_from_word(word, &(Color){0});
}

static const FormulaRules RULES = {PIXEL_FUNCTIONS, is_colour};

static bool is_own_name(const char *name) {
    for (int i = 0; i < FORMULA_NAME_COUNT; i++)
        if (strcmp(name, NAMES[i]) == 0)
            return true;
    return false;
}

void formula_begin(Loader *loader, Compiler *compiler, const YamlNode *map, Op *op) {
    const YamlNode *lets = find_value(map, "let");
    for (uint32_t i = 0; lets && lets->kind == YAML_MAP && i < lets->count; i++)
        if (is_own_name(lets->entries[i].key->text))
            loader_fault(loader, lets->entries[i].key->at, "'%s' is a built-in name in %s; pick another",
                         lets->entries[i].key->text, op->spec->name);
    for (int i = 0; i < FORMULA_NAME_COUNT; i++) {
        loader->slips.meanings[compiler->name_count] = NULL;
        loader->names[compiler->name_count++] = find_value(lets, NAMES[i]) ? NULL : NAMES[i];
    }
    compiler->formula = loader->formula = &RULES;
}

typedef struct {
    Loader *loader;
    Op *op;
    uint32_t first_slot;
    bool has_perlin;
} Survey;

static void check_name(Survey *survey, const Expr *expr) {
    Loader *loader = survey->loader;
    const char *name = loader->names[expr->slot];
    uint32_t own = expr->slot - survey->first_slot;
    if (expr->slot < survey->first_slot && is_own_name(name))
        loader_fault(loader, expr->at,
                     "'%s' is both a built-in name in %s and a param or axis; rename that one", name,
                     survey->op->spec->name);
    else if (expr->slot >= survey->first_slot && expr->kind == EXPR_PLACEHOLDER)
        loader_fault(loader, expr->at, "a path in a formula can fill in only params and matrix names");
    else if (own >= FORMULA_BLOCK_X && own <= FORMULA_WARP && !op_has_launch(survey->op))
        loader_fault(loader, expr->at, "'%s' needs a launch, as launch: {block: [16, 16]}", name);
}

/* Also gives each sample() the place of its input. */
static void survey_expr(Survey *survey, const Expr *expr) {
    if (!expr)
        return;
    if (expr_is(expr, EXPR_READS_SLOT))
        check_name(survey, expr);
    if (expr->function && expr->function->takes_id) {
        YamlNode id = {
            .text = value_word(expr->operands[0]->constant), .at = expr->operands[0]->at, .kind = YAML_TEXT};
        ((Expr *)expr)->slot = (uint16_t)add_side_input(survey->loader, survey->op, &id);
    } else if (expr->function && !expr->function->call) {
        survey->has_perlin = true;
    }
    for (uint32_t i = 0; i < expr->operand_count; i++)
        survey_expr(survey, expr->operands[i]);
}

static Setting compile_color(Loader *loader, Compiler *compiler, const YamlNode *map, const Op *op) {
    const FieldSpec *spec = &op->spec->fields[FORMULA_COLOR];
    const YamlNode *node = find_value(map, spec->name);
    if (!node) {
        loader_fault(loader, map->at, "%s needs the key '%s'", op->spec->name, spec->name);
        return (Setting){NULL, map->at};
    }
    compiler->field = spec->name;
    compiler->draw_count = 0;
    check_field_slips(loader, compiler, spec, node, map);
    return (Setting){compile_value_or_word(loader, compiler, node), node->at};
}

void formula_finish(Loader *loader, Compiler *compiler, const YamlNode *map, Op *op, Hasher *hasher) {
    Formula formula = {compile_color(loader, compiler, map, op), op->lets,
                       .first_slot = loader->job->first_let};
    op->lets = (Bindings){0};
    Survey survey = {loader, op, formula.first_slot, false};
    for (uint32_t i = 0; i < formula.lets.count; i++)
        survey_expr(&survey, formula.lets.items[i].expr);
    survey_expr(&survey, formula.color.expr);
    compiler->formula = loader->formula = NULL;
    /* One draw seeds all calls, so that they see the same noise. */
    if (survey.has_perlin) {
        YamlNode seed = {.text = "randrange(2 ** 32)", .at = map->at, .kind = YAML_TEXT};
        compiler->field = "perlin";
        compiler->draw_count = 0;
        formula.perlin_seed = compile_value(loader, compiler, &seed, false);
    }
    if (formula.perlin_seed)
        expr_hash(formula.perlin_seed, loader->names, hasher);
    if (formula.color.expr)
        expr_hash(formula.color.expr, loader->names, hasher);
    op->formula = arena_copy(&loader->job->arena, &formula, sizeof formula);
    if (!op->formula)
        loader_out_of_memory(loader);
}
