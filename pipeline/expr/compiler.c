#include "pipeline/expr/compiler.h"

#include "pipeline/expr/eval.h"
#include "pipeline/expr/spelling.h"

enum { MAX_WEIGHT = 1 << 30 };

int compiler_find(const Compiler *compiler, const char *name, size_t length) {
    for (uint32_t slot = 0; slot < compiler->name_count; slot++) {
        const char *known = compiler->names[slot];
        if (known && strncmp(known, name, length) == 0 && !known[length])
            return (int)slot;
    }
    return -1;
}

void compiler_offer_names(const Compiler *compiler, Suggestion *suggestion) {
    for (uint32_t slot = 0; slot < compiler->name_count; slot++)
        if (compiler->names[slot])
            suggestion_offer(suggestion, compiler->names[slot]);
}

Position position_after(Position at, const char *text, size_t nbytes) {
    for (size_t i = 0; i < nbytes; i++)
        at.column += ((uint8_t)text[i] & 0xc0) != 0x80;
    return at;
}

static void *out_of_memory(Error *error) {
    error_set(error, ERROR_SYSTEM, NOWHERE, "out of memory");
    return NULL;
}

const Expr *expr_constant(Compiler *compiler, Value value, Position at, Error *error) {
    Expr model = {.kind = EXPR_CONSTANT, .constant = value, .at = at};
    const Expr *expr = arena_copy(compiler->arena, &model, sizeof model);
    return expr ? expr : out_of_memory(error);
}

const Expr *expr_word(Compiler *compiler, const char *text, size_t length, Position at, Error *error) {
    const char *word = arena_text(compiler->arena, text, length);
    return word ? expr_constant(compiler, value_of_word(word), at, error) : out_of_memory(error);
}

static bool fail_unknown_name(const Compiler *compiler, const Expr *operand, Error *error) {
    const char *word = value_word(operand->constant);
    error_set(error, ERROR_INPUT, operand->at, "'%.80s' is not a number or a known name", word);
    Suggestion suggestion = {.typed = word};
    compiler_offer_names(compiler, &suggestion);
    if (strcmp(word, "i") == 0)
        error_append(error, "; i counts the repetitions of an op that has repeat");
    else if (same_word(word, "pi"))
        error_append(error, "; angles are degrees, so half a turn is 180");
    else if (!append_number_hint(word, error))
        suggestion_append(&suggestion, error);
    return false;
}

/* Whether a bare word in this place can only be a misspelt name. */
static bool needs_known_name(const Expr *expr, uint32_t place) {
    if (expr->kind == EXPR_EQUAL || expr->kind == EXPR_UNEQUAL)
        return expr->operands[1 - place]->kind == EXPR_CONSTANT;
    if (expr->kind == EXPR_IF || expr->kind == EXPR_FOR || expr->kind == EXPR_OUTER_FOR)
        return place == 0 || (expr->kind != EXPR_IF && place == 2);
    return expr_is(expr, EXPR_IS_COMPARISON) || expr_is(expr, EXPR_IS_LAZY) || expr->kind == EXPR_NOT ||
           expr->kind == EXPR_MEMBER || expr->kind == EXPR_LEN || expr->kind == EXPR_WEIGHTED_CHOICE;
}

/* A misspelt name parses as a word, so what is done with a word is where it shows. */
static bool check_words(Compiler *compiler, const Expr *expr, Error *error) {
    bool numeric = expr_is(expr, EXPR_TAKES_NUMBERS);
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = expr->operands[i];
        if (operand->kind != EXPR_CONSTANT || value_is_number(operand->constant) ||
            value_typed(operand->constant))
            continue;
        const char *word = value_word(value_as_number(operand->constant));
        bool picks_letter = expr->kind == EXPR_ELEMENT && i == 0 && value_word(operand->constant);
        bool is_word = word && !(compiler->formula && compiler->formula->is_numeric_word(word));
        if (is_word && (numeric || (operand->is_bare_word && (picks_letter || needs_known_name(expr, i)))))
            return fail_unknown_name(compiler, operand, error);
        compiler->met_wordlike_sum |= numeric && !compiler->formula;
        compiler->met_later_syntax |= picks_letter || (numeric && !value_list(operand->constant));
    }
    return true;
}

static void note_uses(Compiler *compiler, Expr *expr) {
    if (expr_is(expr, EXPR_READS_SLOT))
        uses_add(&compiler->uses, expr->slot);
    compiler->met_later_syntax |=
        expr_is(expr, EXPR_IS_LATER) ||
        (expr_is(expr, EXPR_IS_ARITHMETIC) && expr->operand_count == 1 && EXPR_SPECS[expr->kind].most > 1);
    if (!expr_is(expr, EXPR_IS_DRAW))
        return;
    uses_add(&compiler->uses, SLOT_DRAWS);
    expr->keying = compiler->keying;
    if (compiler->keying) {
        compiler->keying->used = true;
        uses_merge(&compiler->uses, &compiler->keying->uses);
    } else {
        uses_add(&compiler->uses, SLOT_INDEX);
    }
}

static void inherit_from_operands(Expr *expr) {
    expr->varies = expr_is(expr, EXPR_READS_SLOT) || expr_is(expr, EXPR_IS_DRAW) ||
                   (expr->function && !expr->function->call);
    /* -1 is still a number as typed. */
    expr->is_computed = expr_is(expr, EXPR_GIVES_NUMBERS) && expr->kind != EXPR_NEGATE;
    expr->is_from_files = expr->function != NULL;
    expr->open_loops = expr->kind == EXPR_LOOP_NAME ? (uint8_t)(1U << expr->slot) : 0;
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = expr->operands[i];
        expr->varies |= operand->varies;
        expr->is_computed |= operand->is_computed;
        expr->is_from_files |= operand->is_from_files;
        expr->open_loops |= operand->open_loops;
        expr->always_fails |= operand->always_fails && !(i && expr_is(expr, EXPR_IS_LAZY));
        expr->depth = (uint16_t)MAX(expr->depth, operand->depth + 1);
        expr->weight = MIN(expr->weight + operand->weight + 1, MAX_WEIGHT);
    }
    if (expr->kind == EXPR_FOR || expr->kind == EXPR_OUTER_FOR)
        expr->open_loops &= (uint8_t)((1U << expr->slot) - 1);
}

static bool eval_constant(Compiler *compiler, const Expr *expr, Value *value, Error *error) {
    return expr_eval(expr, &(Scope){.length = 1, .arena = compiler->arena, .files = compiler->files}, value,
                     error);
}

void expr_explain_failure(Compiler *compiler, const Expr *expr, Error *error) {
    for (uint32_t i = 0; i < (expr_is(expr, EXPR_IS_LAZY) ? 1 : expr->operand_count); i++) {
        if (expr->operands[i]->always_fails) {
            expr_explain_failure(compiler, expr->operands[i], error);
            return;
        }
    }
    Value value = 0;
    if (eval_constant(compiler, expr, &value, error))
        error_set(error, ERROR_INPUT, expr->at, "a file that this reads changed while the job was read");
}

const Expr *expr_build(Compiler *compiler, Expr model, const Expr *const *operands, size_t count,
                       Error *error) {
    model.operand_count = (uint32_t)count;
    model.operands = arena_copy(compiler->arena, operands, count * sizeof(const Expr *));
    Expr *expr = arena_copy(compiler->arena, &model, sizeof model);
    if (!expr || !model.operands)
        return out_of_memory(error);
    note_uses(compiler, expr);
    inherit_from_operands(expr);
    if (expr->depth > MAX_EXPR_DEPTH) {
        error_set(error, ERROR_INPUT, model.at, "the expression is over the limit of %d operations deep",
                  MAX_EXPR_DEPTH);
        return NULL;
    }
    if (!check_words(compiler, expr, error))
        return NULL;
    if (expr->function && expr->function->call && (expr->varies || expr->open_loops))
        uses_add(&compiler->uses, SLOT_FILES);
    if (expr->varies || expr->open_loops || expr->always_fails)
        return expr;
    Value value = 0;
    if (eval_constant(compiler, expr, &value, error))
        *expr = (Expr){.kind = EXPR_CONSTANT,
                       .constant = value,
                       .at = model.at,
                       .is_from_files = expr->is_from_files,
                       .is_computed = expr->is_computed};
    else if (compiler->defers_faults && error->kind == ERROR_INPUT)
        expr->always_fails = true;
    else
        return NULL;
    return expr;
}
