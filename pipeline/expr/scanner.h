/* Moving through an expression's text, and its numbers and quoted words. */
#pragma once

#include "pipeline/expr/compiler.h"

typedef struct {
    Compiler *compiler;
    const char *next;     /* never at white space */
    const char *last_end; /* of the token before */
    Position at;          /* of `next` */
    Error *error;
} Scanner;

/* Also passes the white space that follows, no-break spaces from pasted text included. */
void scanner_skip(Scanner *scanner, size_t nbytes);
bool scanner_accept(Scanner *scanner, const char *symbol);
/* Only where it is a whole name. */
bool scanner_accept_keyword(Scanner *scanner, const char *keyword);
/* Sets the error and returns NULL. */
const Expr *scanner_unexpected(Scanner *scanner, const char *wanted);

size_t name_length(const char *text);
/* The name that the next `for NAME in` declares, outside brackets and quotes; NULL if a closing bracket or
 * the end comes first. */
const char *find_loop_name(const char *text);

/* Each of these is called at its first letter. */
const Expr *scan_number(Scanner *scanner);
const Expr *scan_quoted(Scanner *scanner);
/* A number that was just read from `start` on, as a typed number if its spelling says more than its value. */
const Expr *keep_spelling(Scanner *scanner, const Expr *expr, const char *start, bool wanted);
