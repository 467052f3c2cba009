#pragma once

#include "pipeline/expr/scope.h"

/* Sets the first scope->length values of `column`. */
bool expr_eval(const Expr *expr, const Scope *scope, Value *column, Error *error);
