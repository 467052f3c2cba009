/* Pieces of the manual that come from the field tables. */
#pragma once

#include "pipeline/job/job.h"

typedef struct {
    const FieldSpec *items[MAX_OP_FIELDS + COMMON_COUNT];
    size_t count, own_count;
} FieldList;

/* The op's own fields, then the common ones that it takes. */
FieldList op_fields(const OpSpec *spec);
/* As "whole number, 1 to 65535". */
void put_field_type(Buffer *out, const FieldSpec *field);
/* Breaks `text` at spaces; the cursor is at column `indent` already. */
void put_wrapped(Buffer *out, const char *text, size_t indent);
