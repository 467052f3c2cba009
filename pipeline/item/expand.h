/* Expands one op of the job to a flat run of marks: its repetitions, conditions, tries and members. */
#pragma once

#include "pipeline/item/marks.h"

/* `scope` holds the item's values. */
bool expand_op(MarkMaker *maker, const Scope *scope);
