#include "pipeline/expr/scanner.h"

#include "pipeline/expr/spelling.h"

#include <stdlib.h>

static size_t space_length(const char *text) {
    size_t nbytes = 0;
    for (;;) {
        if (text[nbytes] && strchr(" \t\r\n", text[nbytes]))
            nbytes++;
        else if (has_prefix(text + nbytes, "\xc2\xa0"))
            nbytes += 2;
        else
            return nbytes;
    }
}

void scanner_skip(Scanner *scanner, size_t nbytes) {
    scanner->last_end = scanner->next + nbytes;
    nbytes += space_length(scanner->last_end);
    scanner->at = position_after(scanner->at, scanner->next, nbytes);
    scanner->next += nbytes;
}

bool scanner_accept(Scanner *scanner, const char *symbol) {
    if (*scanner->next != *symbol || !has_prefix(scanner->next, symbol))
        return false;
    scanner_skip(scanner, strlen(symbol));
    return true;
}

size_t name_length(const char *text) {
    size_t length = 0;
    while (is_name_letter(text[length]) && !has_prefix(text + length, "\xc2\xa0"))
        length++;
    return length;
}

static bool is_keyword(const char *text, const char *keyword) {
    return *text == *keyword && has_prefix(text, keyword) && name_length(text) == strlen(keyword);
}

bool scanner_accept_keyword(Scanner *scanner, const char *keyword) {
    return is_keyword(scanner->next, keyword) && scanner_accept(scanner, keyword);
}

static void append_hint(const Scanner *scanner, Error *error) {
    static const struct {
        const char *start, *hint;
    } HINTS[] = {
        {"^", "a power is written **, and exclusive or xor(a, b)"},
        {"$", "in an expression a name stands alone, without $ or { }"},
        {"{", "in an expression a name stands alone, without $ or { }"},
        {"?", "a condition is written a if c else b"},
        {"=", "write == to compare"},
        {"!", "write not"},
        {"& ", "write and, not &&"},
        {"| ", "write or, not ||"},
        {"in ", "write x == a or x == b"},
        {"for ", "a comprehension stands in [ ], as [2 * k for k in range(5)]"},
        {".", "only a row has keys, and only in a job whose matrix, params or let hold one"},
    };
    const char *next = scanner->next;
    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        if (has_prefix(next, HINTS[i].start))
            error_append(error, "; %s", HINTS[i].hint);
    if (*next == '.' && scanner->compiler->formula)
        error_append(error,
                     "; a formula has pixel[0] for a sample, and block_x or thread_x for CUDA's indices");
    if (*next == ',')
        error_append(error, "; write %sa list in [ ]",
                     is_digit(next[1]) ? "numbers with a decimal point and no commas, and " : "");
}

const Expr *scanner_unexpected(Scanner *scanner, const char *wanted) {
    if (*scanner->next)
        error_set(scanner->error, ERROR_INPUT, scanner->at, "expected %s in the expression, not '%.24s'",
                  wanted, scanner->next);
    else
        error_set(scanner->error, ERROR_INPUT, scanner->at, "the expression ends where %s should follow",
                  wanted);
    append_hint(scanner, scanner->error);
    return NULL;
}

static const char *after_name(const char *text) {
    text += name_length(text);
    return text + space_length(text);
}

const char *find_loop_name(const char *text) {
    for (int depth = 0; text && *text && depth >= 0;) {
        if (!depth && is_keyword(text, "for") && is_name_start(*after_name(text)) &&
            is_keyword(after_name(after_name(text)), "in"))
            return after_name(text);
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (*text == '\'' || *text == '"')
            text = strchr(text + 1, *text);
        if (text)
            text += MAX(name_length(text), 1);
    }
    return NULL;
}

bool is_comprehension_body(const char *text) {
    return find_loop_name(text) != NULL;
}

/* 0 unless the text starts with dimensions. A leading zero rules them out, as in 0x10. */
static size_t dimensions_length(const char *text) {
    enum { MAX_DIGITS = 10 };
    size_t first = count_digits(text);
    if (!first || text[first] != 'x' || *text == '0' || text[first + 1] == '0')
        return 0;
    size_t second = count_digits(text + first + 1);
    size_t length = first + 1 + second;
    return second && MAX(first, second) <= MAX_DIGITS && name_length(text) == length ? length : 0;
}

/* 640x480 is the list [640, 480], which a template writes the same way again. */
static const Expr *scan_dimensions(Scanner *scanner, size_t length) {
    Position at = scanner->at;
    uint64_t width = 0;
    uint64_t height = 0;
    parse_whole(parse_whole(scanner->next, &width) + 1, &height);
    scanner_skip(scanner, length);
    const Expr *sides[2] = {expr_constant(scanner->compiler, (double)width, at, scanner->error)};
    sides[1] = sides[0] ? expr_constant(scanner->compiler, (double)height, at, scanner->error) : NULL;
    return sides[1]
               ? expr_build(scanner->compiler, (Expr){.kind = EXPR_LIST, .at = at}, sides, 2, scanner->error)
               : NULL;
}

/* Decimal only, so 0640 is 640; 1_000 is allowed. A number that runs into letters, as 8bit, is a word. */
const Expr *scan_number(Scanner *scanner) {
    const char *start = scanner->next;
    Position at = scanner->at;
    size_t length = dimensions_length(start);
    if (length)
        return scan_dimensions(scanner, length);
    char digits[400];
    size_t count = 0;
    for (; count + 1 < sizeof digits; length++) {
        char letter = start[length];
        bool exponent_sign = (letter == '+' || letter == '-') && (start[length - 1] | 0x20) == 'e';
        if (letter == '_' && is_digit(start[length + 1]))
            continue;
        if (!is_digit(letter) && letter != '.' && (letter | 0x20) != 'e' && !exponent_sign)
            break;
        digits[count++] = letter;
    }
    digits[count] = 0;
    char *end = NULL;
    double number = strtod(digits, &end);
    size_t trailing = name_length(start + length);
    scanner_skip(scanner, length + trailing);
    if (*end || trailing)
        return expr_word(scanner->compiler, start, length + trailing, at, scanner->error);
    if (!isfinite(number)) {
        error_set(scanner->error, ERROR_INPUT, at, "%s is too large to be a finite number", digits);
        return NULL;
    }
    if (is_rounded_whole(digits, number))
        scanner->compiler->rounded_at = (Position){at.line, MAX(at.column, 1)};
    return expr_constant(scanner->compiler, number, at, scanner->error);
}

const Expr *scan_quoted(Scanner *scanner) {
    const char *start = scanner->next + 1;
    const char *end = strchr(start, *scanner->next);
    Position at = scanner->at;
    if (!end) {
        scanner_skip(scanner, strlen(scanner->next));
        return scanner_unexpected(scanner, "a closing quote");
    }
    scanner_skip(scanner, (size_t)(end - start) + 2);
    return expr_word(scanner->compiler, start, (size_t)(end - start), at, scanner->error);
}

const Expr *keep_spelling(Scanner *scanner, const Expr *expr, const char *start, bool wanted) {
    Compiler *compiler = scanner->compiler;
    if (!expr || expr->kind != EXPR_CONSTANT || !value_is_number(expr->constant))
        return expr;
    size_t length = (size_t)(scanner->last_end - start);
    Spelling spelling = spelling_of_number(start, length, expr->constant);
    compiler->met_spelling |= spelling != SPELLING_USUAL;
    if (spelling == SPELLING_USUAL || !wanted)
        return expr;
    TypedNumber *typed = arena_alloc(compiler->arena, sizeof(TypedNumber) + length + 1);
    if (!typed) {
        error_set(scanner->error, ERROR_SYSTEM, NOWHERE, "out of memory");
        return NULL;
    }
    typed->number = expr->constant;
    typed->is_text = spelling == SPELLING_TEXT || compiler->is_quoted;
    memcpy(typed->spelling, start, length);
    Position at = scanner->at;
    at.column -= position_after((Position){0, 0}, start, (size_t)(scanner->next - start)).column;
    return expr_constant(compiler, value_box(VALUE_TAG_TYPED, typed), at, scanner->error);
}
