/* The job's `classes`: the labels that have numbers. */
#pragma once

#include "pipeline/base/key_table.h"

typedef struct {
    const char **names;
    uint32_t count;
    KeyTable numbers; /* of ClassNumber */
} Classes;

typedef struct {
    uint64_t key;
    uint32_t number; /* 1 + the class */
} ClassNumber;

/* `label` is JSON text. The label 3 and the label "3" are one class. */
uint64_t class_key(const char *label);
/* -1 if there is none. */
int32_t classes_find(const Classes *classes, const char *label);
/* Says that the label is not among them, and returns false. */
bool classes_fail(const Classes *classes, const char *label, Position at, Error *error);
