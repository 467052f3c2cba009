/* Turns a repeated shape, or a repeated group of a few plain ones, into a mark tape, where that is sure to
 * give the same marks. */
#pragma once

#include "pipeline/expr/scope.h"
#include "pipeline/item/marks.h"

/* For the maker's own op, in a scope of one row. True if its marks are now the back end's to lay out.
 * Otherwise they are the caller's, who also finds any fault. */
bool tape_marks(MarkMaker *maker, const Scope *scope, uint32_t count);
