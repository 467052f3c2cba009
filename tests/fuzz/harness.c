#include "tests/fuzz/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROW_COUNT = 5 };

static const char *const NAMES[] = {"index", "i",    NULL,   NULL,  NULL,   NULL,  "w",
                                    "h",     "tiny", "huge", "ink", "size", "row", "typed"};

void requirement_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

int memory_file(const void *bytes, size_t nbytes) {
    int file = memfd_create("fuzz", MFD_CLOEXEC);
    REQUIRE(file >= 0 && pwrite(file, bytes, nbytes, 0) == (ssize_t)nbytes);
    return file;
}

static void require_sound(Value value) {
    const ValueList *list = value_list(value) ? value_list(value) : value_row(value);
    REQUIRE(list || value_word(value) || isfinite(value_as_number(value)));
    for (uint32_t i = 0; list && i < list->count; i++)
        require_sound(list->items[i]);
}

static void require_inside(const Error *error, const char *text) {
    REQUIRE(error->kind == ERROR_INPUT && *error->text);
    REQUIRE(error->at.line == 1 && error->at.column >= 1 && error->at.column <= strlen(text) + 1);
}

static void compare_column_with_rows(const Expr *expr, const char *text, Arena *arena) {
    ValueList *size = arena_alloc(arena, sizeof(ValueList) + 2 * sizeof(Value));
    size->count = size->weight = 2;
    size->items[0] = 640;
    size->items[1] = -0.5;
    ValueList *row_items = arena_alloc(arena, sizeof(ValueList) + 2 * sizeof(Value));
    row_items->count = row_items->weight = 2;
    row_items->items[0] = value_of_word("w");
    row_items->items[1] = 33;
    TypedNumber *typed = arena_alloc(arena, sizeof(TypedNumber) + sizeof "007");
    *typed = (TypedNumber){7, true};
    memcpy(typed->spelling, "007", sizeof "007");
    Value values[COUNT_OF(NAMES)] = {7,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     640,
                                     -3,
                                     1e-300,
                                     1e300,
                                     value_of_word("red"),
                                     value_of_list(size),
                                     value_box(VALUE_TAG_ROW, row_items),
                                     value_box(VALUE_TAG_TYPED, typed)};
    Scope scope = {.values = values, .first_let = COUNT_OF(NAMES), .length = ROW_COUNT, .arena = arena};
    Value column[COLUMN_LENGTH];
    Error error;
    bool column_ok = expr_eval(expr, &scope, column, &error);
    bool rows_ok = true;
    for (scope.length = 1; scope.first_repetition < ROW_COUNT; scope.first_repetition++) {
        Value row = 0;
        if (expr_eval(expr, &scope, &row, &error)) {
            require_sound(row);
            REQUIRE(!column_ok || value_equal(row, column[scope.first_repetition]));
        } else {
            require_inside(&error, text);
            rows_ok = false;
        }
    }
    REQUIRE(rows_ok == column_ok);
}

void fuzz_language(ParseFunction *parse, const uint8_t *bytes, size_t nbytes) {
    /* Not from the arena, where ASan would miss a read past the end. */
    char *text = strndup((const char *)bytes, nbytes);
    REQUIRE(text);
    Arena arena = {0};
    Compiler compiler = {
        &arena, NAMES, COUNT_OF(NAMES), "param", "fuzz", .has_rows = true, .keeps_spelling = nbytes % 2};
    Error error;
    const Expr *expr = parse(&compiler, text, (Position){1, 1}, &error);
    if (expr)
        compare_column_with_rows(expr, text, &arena);
    else
        require_inside(&error, text);
    arena_free(&arena);
    free(text);
}
