/* Making expression trees: from text (parse.c, template.c) and from parts (compiler.c). */
#pragma once

#include "pipeline/expr/expr.h"

/* What differs in a formula. Its trees are not for expr_eval: what cannot be folded is no fault yet. */
typedef struct {
    const ExternalFunction *functions; /* besides the usual ones */
    bool (*is_numeric_word)(const char *word);
} FormulaRules;

typedef struct {
    Arena *arena;
    const char *const *names; /* by slot; NULL for one that is out of scope */
    uint32_t name_count;
    const char *owner, *field; /* with draw_count and keying, these key the draws */
    uint32_t draw_count;
    Keying *keying;                    /* NULL for the index */
    const ExternalFunction *functions; /* NULL, or ended by one without a usage */
    struct InputLog *files;            /* for their calls that are folded */
    const FormulaRules *formula;       /* NULL outside one */
    /* Only a job that holds rows reads a.b as a member. In any other, photo.png is a word. */
    bool has_rows;
    bool keeps_spelling; /* of a value such as 007; see TypedNumber */
    bool is_quoted;      /* the text was, in YAML */
    bool defers_faults;  /* of folding, since a condition may guard them */

    /* What compiling has met so far. */
    Uses uses;
    bool met_later_syntax; /* which the first release lacked */
    bool met_spelling;     /* that keeps_spelling would keep */
    bool met_wordlike_sum; /* arithmetic on a constant that is no number, as 640x480-60 or true/false */
    Position rounded_at;   /* of a whole number that no double holds */
} Compiler;

/* These return NULL on an error. `at` is where the text starts. */
const Expr *expr_parse(Compiler *compiler, const char *text, Position at, Error *error);
const Expr *template_parse(Compiler *compiler, const char *text, Position at, Error *error);
const Expr *expr_constant(Compiler *compiler, Value value, Position at, Error *error);
const Expr *expr_word(Compiler *compiler, const char *text, size_t length, Position at, Error *error);
/* Copies `model`, gives it operands, and folds it to a constant where it can. */
const Expr *expr_build(Compiler *compiler, Expr model, const Expr *const *operands, size_t count,
                       Error *error);
/* For an expression that always fails. */
void expr_explain_failure(Compiler *compiler, const Expr *expr, Error *error);
/* Whether the text, put in [ ], would be a comprehension. */
bool is_comprehension_body(const char *text);

/* The slot, or -1. */
int compiler_find(const Compiler *compiler, const char *name, size_t length);
void compiler_offer_names(const Compiler *compiler, Suggestion *suggestion);
/* `at`, moved right over the first `nbytes` of `text`. */
Position position_after(Position at, const char *text, size_t nbytes);
