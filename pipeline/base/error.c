#include "pipeline/base/error.h"

#include "pipeline/base/letters.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void error_set_list(Error *error, ErrorKind kind, Position at, const char *format, va_list arguments) {
    error->kind = kind;
    error->at = at;
    vsnprintf(error->text, sizeof error->text, format, arguments);
}

void error_set(Error *error, ErrorKind kind, Position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, kind, at, format, arguments);
    va_end(arguments);
}

void error_set_system(Error *error, const char *format, ...) {
    char cause[128];
    int code = errno;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, ERROR_SYSTEM, NOWHERE, format, arguments);
    va_end(arguments);
    error_append(error, ": %s", strerror_r(code, cause, sizeof cause));
}

void error_prefix(Error *error, const char *format, ...) {
    Error before = *error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, before.kind, before.at, format, arguments);
    va_end(arguments);
    error_append(error, "%s", before.text);
}

void error_append(Error *error, const char *format, ...) {
    size_t used = strlen(error->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text + used, sizeof error->text - used, format, arguments);
    va_end(arguments);
}

void report(const Reporter *reporter, Severity severity, Position at, const char *format, ...) {
    Error message;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&message, ERROR_INPUT, at, format, arguments);
    va_end(arguments);
    reporter->receive(reporter->context, severity, &message);
}

void report_error(const Reporter *reporter, const Error *error) {
    Error explained = *error;
    if (error->kind == ERROR_INPUT)
        error_append(&explained, "%s", unseen_letter_hint(error->text).text);
    reporter->receive(reporter->context, SEVERITY_ERROR, &explained);
}
