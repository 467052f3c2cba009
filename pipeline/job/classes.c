#include "pipeline/job/classes.h"

#include "pipeline/base/text.h"

#include <stdio.h>

/* FNV-1a, as there is a label to look up for each object. */
uint64_t class_key(const char *label) {
    size_t quotes = *label == '"';
    uint64_t key = UINT64_C(0xcbf29ce484222325);
    for (size_t i = quotes, end = strlen(label) - quotes; i < end; i++)
        key = (key ^ (uint8_t)label[i]) * UINT64_C(0x100000001b3);
    return key ^ key >> 32;
}

int32_t classes_find(const Classes *classes, const char *label) {
    const ClassNumber *found = classes->count ? key_table_find(&classes->numbers, class_key(label)) : NULL;
    return found ? (int32_t)found->number - 1 : -1;
}

bool classes_fail(const Classes *classes, const char *label, Position at, Error *error) {
    error_set(error, ERROR_INPUT, at, "the label %.100s is not among the job's classes", label);
    char bare[100];
    int quotes = *label == '"';
    snprintf(bare, sizeof bare, "%.*s", (int)strlen(label) - 2 * quotes, label + quotes);
    Suggestion suggestion = {.typed = bare};
    for (uint32_t i = 0; i < classes->count; i++)
        suggestion_offer(&suggestion, classes->names[i]);
    suggestion_append(&suggestion, error);
    return false;
}
