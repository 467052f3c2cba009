/* Filling in templates such as frame_{index:05}.ppm. */
#pragma once

#include "pipeline/expr/scope.h"

/* Appends the text for one row of the scope's column. */
bool template_expand(const Expr *expr, const Scope *scope, uint32_t row, Buffer *out, Error *error);
/* Appends what the placeholder shows when its name has this value. */
bool placeholder_put(const Expr *placeholder, Value value, Buffer *out, Error *error);
/* The placeholder of a template such as "{file}", which leaves a word as it is; else NULL. */
const Expr *template_bare_name(const Expr *expr);
