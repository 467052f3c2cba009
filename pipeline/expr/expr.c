/* Building and inspecting expression trees. */
#include "pipeline/expr/expr.h"

#include <stdio.h>

void uses_merge(Uses *uses, const Uses *more) {
    for (size_t i = 0; i < COUNT_OF(uses->words); i++)
        uses->words[i] |= more->words[i];
}

bool uses_overlap(const Uses *a, const Uses *b) {
    for (size_t i = 0; i < COUNT_OF(a->words); i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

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

/* A misspelt name parses as a word, so arithmetic on a word is where it shows. */
static bool check_numeric(const Compiler *compiler, const Expr *expr, Error *error) {
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        const Expr *operand = expr->operands[i];
        const char *word = operand->kind == EXPR_CONSTANT ? value_word(operand->constant) : NULL;
        if (!word)
            continue;
        error_set(error, ERROR_INPUT, operand->at, "'%.80s' is not a number or a known name", word);
        Suggestion suggestion = {.typed = word};
        compiler_offer_names(compiler, &suggestion);
        if (strcmp(word, "i") == 0)
            error_append(error, "; i counts the repetitions of an op that has repeat");
        else if (same_word(word, "pi"))
            error_append(error, "; angles are degrees, so half a turn is 180");
        else
            suggestion_append(&suggestion, error);
        return false;
    }
    return true;
}

const Expr *expr_build(Compiler *compiler, Expr model, const Expr *const *operands, size_t count,
                       Error *error) {
    model.operand_count = (uint32_t)count;
    model.operands = arena_copy(compiler->arena, operands, count * sizeof(const Expr *));
    Expr *expr = arena_copy(compiler->arena, &model, sizeof model);
    if (!expr || !model.operands)
        return out_of_memory(error);
    bool reads_name = model.kind == EXPR_NAME || model.kind == EXPR_PLACEHOLDER;
    bool draws = model.kind >= EXPR_UNIFORM;
    if (reads_name || draws)
        uses_add(&compiler->uses, draws ? SLOT_DRAWS : model.slot);
    bool constant = !reads_name && !draws;
    for (size_t i = 0; i < count; i++) {
        constant = constant && operands[i]->kind == EXPR_CONSTANT;
        expr->depth = (uint16_t)MAX(expr->depth, operands[i]->depth + 1);
    }
    if (expr->depth > MAX_EXPR_DEPTH) {
        error_set(error, ERROR_INPUT, model.at, "the expression is over the limit of %d operations deep",
                  MAX_EXPR_DEPTH);
        return NULL;
    }
    if (model.kind >= EXPR_NEGATE && model.kind != EXPR_CHOICE && !check_numeric(compiler, expr, error))
        return NULL;
    if (!constant)
        return expr;
    Scope scope = {.length = 1, .arena = compiler->arena};
    Value value = 0;
    if (!expr_eval(expr, &scope, &value, error))
        return NULL;
    *expr = (Expr){.kind = EXPR_CONSTANT, .constant = value, .at = model.at};
    return expr;
}

void expr_hash(const Expr *expr, const char *const *names, Hasher *hasher) {
    hasher_add_whole(hasher, (uint64_t)expr->operand_count << 8 | expr->kind);
    if (expr->kind == EXPR_CONSTANT)
        value_hash(expr->constant, hasher);
    if (expr->kind == EXPR_NAME || expr->kind == EXPR_PLACEHOLDER)
        hasher_add_text(hasher, names[expr->slot]);
    if (expr->kind == EXPR_PLACEHOLDER)
        hasher_add(hasher, (uint8_t[]){expr->width, (uint8_t)expr->precision, (uint8_t)expr->padding}, 3);
    if (expr->kind >= EXPR_UNIFORM)
        hasher_add_whole(hasher, expr->site);
    for (uint32_t i = 0; i < expr->operand_count; i++)
        expr_hash(expr->operands[i], names, hasher);
}
