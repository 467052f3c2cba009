/* Errors are values: a function that fails fills an Error and returns false. */
#pragma once

#include "pipeline/base/portable.h"

#include <stdarg.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* In the job file, counting from 1. Line 0 means nowhere. */
typedef struct {
    uint32_t line, column;
} Position;

#define NOWHERE ((Position){0, 0})

typedef enum {
    ERROR_NONE,
    ERROR_INPUT, /* a job, flag or file that the user must mend */
    ERROR_SYSTEM,
    ERROR_NO_DEVICE, /* as opposed to a GPU that is there and does not work */
    ERROR_DEVICE,
    ERROR_DEVICE_MEMORY,
    ERROR_CANCELLED,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    Position at;
    char text[1024];
} Error;

static inline bool is_device_error(const Error *error) {
    return error->kind == ERROR_NO_DEVICE || error->kind == ERROR_DEVICE ||
           error->kind == ERROR_DEVICE_MEMORY;
}

void error_set(Error *error, ErrorKind kind, Position at, const char *format, ...) PRINTF_LIKE(4);
void error_set_list(Error *error, ErrorKind kind, Position at, const char *format, va_list arguments)
    __attribute__((format(printf, 4, 0)));
/* Adds errno's text to the message. */
void error_set_system(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_append(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Macros, so that the analyser sees the false. */
#define fail(error, kind, ...) (error_set(error, kind, NOWHERE, __VA_ARGS__), false)
#define fail_at(error, at, ...) (error_set(error, ERROR_INPUT, at, __VA_ARGS__), false)
#define fail_system(error, ...) (error_set_system(error, __VA_ARGS__), false)
#define fail_memory(error) fail(error, ERROR_SYSTEM, "out of memory")

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

/* Where a stage sends messages when it has more than one. May be called from any thread. */
typedef struct {
    void (*receive)(void *context, Severity severity, const Error *message);
    void *context;
} Reporter;

void report(const Reporter *reporter, Severity severity, Position at, const char *format, ...) PRINTF_LIKE(4);
void report_error(const Reporter *reporter, const Error *error);
