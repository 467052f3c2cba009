/* Reads an op's formula. Its `let` is read between the two calls, as any op's is. */
#pragma once

#include "pipeline/job/loader.h"

/* Brings the pixel's names and functions into scope. */
void formula_begin(Loader *loader, Compiler *compiler, const YamlNode *map, Op *op);
/* Reads `color`, takes over the op's `let` names, and adds them to its digest. */
void formula_finish(Loader *loader, Compiler *compiler, const YamlNode *map, Op *op, Hasher *hasher);
