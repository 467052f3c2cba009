/* What the fuzz targets share. */
#pragma once

#include "pipeline/expr/compiler.h"
#include "pipeline/expr/eval.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes);

/* Aborts, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : requirement_failed(#condition, __FILE__, __LINE__))
_Noreturn void requirement_failed(const char *condition, const char *file, int line);

/* A descriptor of an unnamed file that holds the bytes. */
int memory_file(const void *bytes, size_t nbytes);

typedef const Expr *ParseFunction(Compiler *compiler, const char *text, Position at, Error *error);
/* Parses the bytes over a few names, and requires that a column gives what its rows give one by one. */
void fuzz_language(ParseFunction *parse, const uint8_t *bytes, size_t nbytes);
