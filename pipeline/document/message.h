/* A message as people read it: its place in the job, and the line with a caret under the fault. */
#pragma once

#include "pipeline/document/source.h"

enum { MAX_MESSAGES = 100 };

extern const char *const SEVERITY_NAMES[];

/* `source` is what the position refers to, or NULL. */
void put_message(Buffer *out, const Source *source, Severity severity, const Error *message, bool colored);
/* Control letters become ?, since users' text must not drive the terminal. */
void put_printable(Buffer *out, const char *text, size_t length);
