/* A stream's bytes as a list of parts. Those that lie in lent memory stay there, and the rest are copied. */
#pragma once

#include "pipeline/base/io.h"

typedef struct {
    const uint8_t *start;
    size_t nbytes;
} ByteRange;

/* Zeroed at first; may be started again and again. */
typedef struct {
    ByteRange lent;
    Buffer parts, copies;
} PartList;

Writer part_list_start(PartList *list, ByteRange lent);
/* It takes no more bytes then. The parts last as long as the list and the lent memory. */
Parts part_list_finish(PartList *list);
void part_list_free(PartList *list);
