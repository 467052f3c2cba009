/* Expressions and templates, as trees. `r * uniform(0, 1)` is MULTIPLY(NAME r, UNIFORM(0, 1)).
 * A tree is compiled once (compiler.h), with all that is constant folded, and then run on a column of up to
 * 64 repetitions at a time (eval.h). */
#pragma once

#include "pipeline/base/arithmetic.h"
#include "pipeline/base/text.h"
#include "pipeline/expr/value.h"

/* Each name has a slot: these, then the matrix and params sorted by name, then one op's `let` names. */
enum {
    SLOT_INDEX,
    SLOT_REPETITION,
    SLOT_SHARD,
    SLOT_COUNT, /* the item's number within its combination, which only draws read */
    SLOT_DRAWS, /* stands for any random draw */
    SLOT_FILES, /* for any external call that is not folded */
    FIRST_NAMED_SLOT,
    MAX_NAMES = 892,
    MAX_SLOTS = 1088
};
enum {
    MAX_LETS = 128,
    COLUMN_LENGTH = 64,
    MAX_EXPR_DEPTH = 256,
    MAX_LIST_DEPTH = 64,
    MAX_LOOP_DEPTH = 8,
    MAX_LIST_WEIGHT = 1000 * 1000
};

/* The slots that something reads. */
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
    EXPR_TAN,
    EXPR_EXP,
    EXPR_LOG,
    EXPR_ATAN2,
    EXPR_HYPOT,
    EXPR_CLAMP,
    EXPR_MIX,
    EXPR_BIT_AND,
    EXPR_BIT_OR,
    EXPR_BIT_XOR,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_LESS,
    EXPR_AT_MOST,
    EXPR_MORE,
    EXPR_AT_LEAST,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    EXPR_NOT,
    EXPR_AND,
    EXPR_OR,
    EXPR_IF,              /* the condition, then the two branches */
    EXPR_WEIGHTED_CHOICE, /* the options and the weights */
    EXPR_FOR,             /* a comprehension: its list, its body and perhaps a condition */
    EXPR_OUTER_FOR,       /* one whose body is the next `for`, and whose lists are joined */
    EXPR_LOOP_NAME,
    EXPR_ROW,
    EXPR_MEMBER,
    EXPR_LEN,
    EXPR_SUM,
    EXPR_RANGE,
    EXPR_STEM,
    EXPR_FOLDER,
    EXPR_EXTERNAL,
    EXPR_KIND_COUNT
} ExprKind;

typedef enum {
    EXPR_IS_ARITHMETIC = 1 << 0, /* works on numbers, and on lists element by element */
    EXPR_IS_COMPARISON = 1 << 1,
    EXPR_IS_DRAW = 1 << 2,
    EXPR_READS_SLOT = 1 << 3,
    EXPR_TAKES_NUMBERS = 1 << 4, /* so a word among its operands is a misspelt name */
    EXPR_GIVES_NUMBERS = 1 << 5, /* which it works out, alone or in lists */
    EXPR_PASSES_ON = 1 << 6,     /* its result is made of its operands' values, unchanged */
    EXPR_IS_LAZY = 1 << 7,       /* only its first operand is sure to be worked out */
    EXPR_IS_LATER = 1 << 8,      /* the first release lacked it, and may have read it as plain text */
} ExprTrait;

enum { ANY_COUNT = INT32_MAX };

typedef struct {
    uint32_t traits;
    Arithmetic operation; /* of arithmetic and comparisons */
    const char *usage;    /* of a function: its name, then its arguments in brackets */
    uint32_t least, most; /* arguments */
} ExprSpec;

extern const ExprSpec EXPR_SPECS[EXPR_KIND_COUNT];

/* What tells one item's draws from another's: the job's or an op's `per`. */
typedef struct Keying {
    struct Keying *earlier; /* of the job's */
    Uses uses;              /* matrix names and SLOT_COUNT, or else SLOT_INDEX */
    uint64_t id;            /* for recipes */
    uint32_t place;         /* in a scope's keys */
    bool used;              /* by some draw */
} Keying;

typedef struct {
    const Value *arguments;
    Arena *arena;           /* for the result, unless that lasts as long as the job */
    struct InputLog *files; /* to read through, so that recipes cover what was read */
    Position at;
    void *context;
} ExternalCall;

/* A function that a higher layer provides, since it needs files. Any thread may call it. One without
 * a `call` has a value only at a pixel of a formula. */
typedef struct {
    const char *usage; /* as "lines(path)" */
    uint32_t argument_count;
    uint32_t template_count; /* of the first arguments, which fill in names if they are quoted */
    bool (*call)(const ExternalCall *call, Value *result, Error *error);
    void *context;
    bool takes_id; /* of an op, as its first argument, which no name can hide */
} ExternalFunction;

typedef struct Expr {
    const struct Expr **operands;
    Value constant;                   /* also a member's key, and the list of a placeholder's keys */
    uint64_t site;                    /* of a draw: which stream of random numbers */
    const Keying *keying;             /* of a draw; NULL where the index keys it */
    const ExternalFunction *function; /* of an external call */
    Position at;
    uint32_t operand_count;
    uint32_t weight; /* nodes below this one, up to a cap */
    uint16_t slot;   /* of a name or placeholder; for a comprehension and its name, how many are around it */
    uint16_t depth;
    uint8_t kind;
    uint8_t width;    /* a placeholder's least width */
    int8_t precision; /* and its decimals, or -1 */
    char padding;
    uint8_t open_loops; /* a bit for each comprehension around it whose name it reads */
    bool varies;        /* it reads a slot or draws */
    bool always_fails;  /* which is a fault only if no condition guards it */
    bool is_bare_word;  /* written without quotes, so perhaps a misspelt name */
    bool is_from_files; /* it makes an external call, or did before it was folded */
    bool is_computed;   /* it works a number out, or did before it was folded */
} Expr;

static inline bool expr_is(const Expr *expr, ExprTrait trait) {
    return EXPR_SPECS[expr->kind].traits & (uint32_t)trait;
}

/* The same for two spellings of one expression. */
void expr_hash(const Expr *expr, const char *const *names, Hasher *hasher);
