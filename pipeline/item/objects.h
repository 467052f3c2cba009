/* Records the objects of a scene while their marks are made. */
#pragma once

#include "pipeline/item/marks.h"

/* One repetition of a labelled op, or of a member of one. */
typedef struct {
    bool is_whole;           /* the object itself */
    Buffer *outer_keypoints; /* the context's, before */
    size_t first_keypoint;
} ObjectPart;

/* The context has the part's transform. `keypoints` is its field of that name. */
bool object_part_begin(MarkMaker *maker, ObjectPart *part, const Style *style, bool is_whole,
                       const FieldValue *keypoints);
bool object_part_end(MarkMaker *maker, const ObjectPart *part, bool is_group);
