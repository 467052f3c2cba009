/* What `diff` prints, as text or JSON. */
#pragma once

#include "pipeline/inspect/folder_diff.h"

typedef struct {
    const char *a, *b;
    bool json;
    int32_t tolerance;
    uint64_t count; /* of the files so far */
    Buffer text;
} DiffReport;

void diff_report_pixels(DiffReport *report, const ImageDiff *diff);
FileDiffNote diff_report_file;
void diff_report_totals(DiffReport *report, const FolderTotals *totals);
