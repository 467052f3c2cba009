/* Turns a repeated shape into a mark tape, where that is sure to give the same marks. */
#pragma once

#include "pipeline/expr/scope.h"
#include "pipeline/item/marks.h"

/* Whether it is worth trying for the maker's op. */
bool may_tape(const MarkMaker *maker, uint32_t count);
/* The context and the style have the first repetition's values, and the scope is of one row. True if the
 * marks are now the back end's to lay out; otherwise nothing was added. */
bool tape_marks(MarkMaker *maker, const Style *style, const Scope *scope, uint32_t count);
