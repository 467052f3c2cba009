/* An index dump as text or CSV. */
#pragma once

#include "ops/dump_map.h"
#include "pipeline/base/buffer.h"

typedef struct {
    bool csv;
    DumpField field;
    int digits;
    int32_t width;
    uint32_t block_width;
    int32_t x, y; /* of the next cell */
} DumpTable;

DumpTable dump_table_start(bool csv, DumpField field, Format dump, Launch launch);
void dump_table_put(DumpTable *table, const DumpCell *cells, size_t count, Buffer *out);
