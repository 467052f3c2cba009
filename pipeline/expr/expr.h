/* Expressions and templates: compiled once to a tree, then run on a column of repetitions at a time. */
#pragma once

#include "pipeline/base/text.h"
#include "pipeline/expr/value.h"

/* Each name has a slot: these four, then the matrix and params sorted by name, then one op's `let` names. */
enum { SLOT_INDEX, SLOT_REPETITION, SLOT_SHARD, SLOT_DRAWS, FIRST_NAMED_SLOT, MAX_SLOTS = 1024 };
enum {
    MAX_LETS = 128,
    COLUMN_LENGTH = 64,
    MAX_EXPR_DEPTH = 256,
    MAX_LIST_DEPTH = 64,
    MAX_LIST_WEIGHT = 1000 * 1000
};

/* The slots that something reads. SLOT_DRAWS stands for any random draw. */
typedef struct {
    uint64_t words[MAX_SLOTS / 64];
} Uses;

static inline void uses_add(Uses *uses, uint32_t slot) {
    uses->words[slot / 64] |= UINT64_C(1) << slot % 64;
}

static inline void uses_remove(Uses *uses, uint32_t slot) {
    uses->words[slot / 64] &= ~(UINT64_C(1) << slot % 64);
}

static inline bool uses_has(const Uses *uses, uint32_t slot) {
    return uses->words[slot / 64] >> slot % 64 & 1;
}

void uses_merge(Uses *uses, const Uses *more);
bool uses_overlap(const Uses *a, const Uses *b);

/* The numbers are hashed into recipes, so new kinds go at the end. */
typedef enum {
    EXPR_CONSTANT,
    EXPR_NAME,
    EXPR_LIST,
    EXPR_ELEMENT,
    EXPR_TEMPLATE,
    EXPR_PLACEHOLDER,
    EXPR_NEGATE,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_FLOOR_DIVIDE,
    EXPR_MODULO,
    EXPR_POWER,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_ABS,
    EXPR_FLOOR,
    EXPR_CEIL,
    EXPR_ROUND,
    EXPR_SQRT,
    EXPR_SIN,
    EXPR_COS,
    EXPR_UNIFORM,
    EXPR_RANDRANGE,
    EXPR_NORMAL,
    EXPR_CHOICE,
} ExprKind;

typedef struct Expr {
    const struct Expr **operands;
    Value constant;
    uint64_t site; /* of a draw: which stream of random numbers */
    Position at;
    uint32_t operand_count;
    uint16_t slot; /* of a name or placeholder */
    uint16_t depth;
    uint8_t kind;
    uint8_t width;    /* a placeholder's least width */
    int8_t precision; /* and its decimals, or -1 */
    char padding;
} Expr;

/* What compiling needs. A NULL name is a slot that is out of scope. */
typedef struct {
    Arena *arena;
    const char *const *names;
    uint32_t name_count;
    const char *owner, *field; /* with draw_count, these key the draws */
    uint32_t draw_count;
    Uses uses; /* grows with each name and draw compiled */
} Compiler;

/* These return NULL on an error. `at` is where the text starts. */
const Expr *expr_parse(Compiler *compiler, const char *text, Position at, Error *error);
const Expr *template_parse(Compiler *compiler, const char *text, Position at, Error *error);
const Expr *expr_constant(Compiler *compiler, Value value, Position at, Error *error);
const Expr *expr_word(Compiler *compiler, const char *text, size_t length, Position at, Error *error);
/* Copies `model`, gives it operands, and folds it to a constant where it can. */
const Expr *expr_build(Compiler *compiler, Expr model, const Expr *const *operands, size_t count,
                       Error *error);

/* The slot, or -1. */
int compiler_find(const Compiler *compiler, const char *name, size_t length);
void compiler_offer_names(const Compiler *compiler, Suggestion *suggestion);
/* `at`, moved right over the first `nbytes` of `text`. */
Position position_after(Position at, const char *text, size_t nbytes);
/* The same for two spellings of one expression. */
void expr_hash(const Expr *expr, const char *const *names, Hasher *hasher);

/* What running needs. */
typedef struct {
    const Value *values; /* by slot, below first_let */
    Value (*lets)[COLUMN_LENGTH];
    uint32_t first_let;
    uint64_t seed;
    uint32_t index;
    uint32_t first_repetition;
    uint32_t length; /* of the column */
    Arena *arena;    /* for the words and lists that it makes */
} Scope;

bool expr_eval(const Expr *expr, const Scope *scope, Value *column, Error *error);
