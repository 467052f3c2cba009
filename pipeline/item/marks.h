/* The last step from an op to the display list: one repetition's fields become a mark. */
#pragma once

#include "pipeline/item/shape_record.h"

/* One op of the job, with all its members, on its way into the scene. */
typedef struct {
    Scene *scene;
    const Op *op;
    SceneOp *result;
    OpContext context;
    bool allows_partial; /* of its launch */
    uint32_t object;     /* for the marks' notes */
} MarkMaker;

/* `op` is the maker's own or one of its members, and the context has its fields. */
bool add_mark(MarkMaker *maker, const Op *op, const Style *style, uint32_t repetition);

/* add_mark for a whole run at once. False, with nothing added, if they must go one by one, which also finds
 * any fault. */
bool add_mark_run(MarkMaker *maker, const Op *op, const Style *style, const ShapeRun *run);
