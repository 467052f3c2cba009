/* One shape of a mark tape: its fields and its paint, as terms. */
#pragma once

#include "pipeline/item/repeat_terms.h"
#include "pipeline/item/tape_ranges.h"
#include "pipeline/job/job.h"

/* A number or a term, and what its field takes. */
typedef struct {
    Value value;
    ValueRange allowed;
} TapedResult;

typedef struct {
    const Op *op;
    TapedResult results[TAPED_RESULT_COUNT];
    TapedField fields[MAX_OP_FIELDS];
    bool antialias;
    const ValueList *paths; /* that TAPED_PICTURE picks from; NULL if the paint is a colour */
    Position paths_at;
} ShapeTerms;

/* What an op outside any group starts from. */
ShapeTerms plain_shape_terms(Layout layout);
/* `shape` starts as what the op inherits. False if it cannot be taped. */
bool shape_terms_lower(ShapeTerms *shape, RepeatTerms *terms, const Op *op);
/* Whether no repetition can give a field what it does not take. Fills in the fields' ranges. */
bool shape_terms_hold(ShapeTerms *shape, const ValueRange *ranges);
