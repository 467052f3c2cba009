/* What a job's `version` changes. A released version's column never changes, so a better default is a new
 * row, with the old behaviour in the old columns. Code asks for a row, and never compares version numbers. */
#pragma once

#include <stdbool.h>

enum { JOB_VERSION = 2 }; /* the latest */

typedef struct {
    int version;
    int encoder;              /* of `compression: fast` */
    bool draws_follow_values; /* `per` is every matrix name and count by default, and not index */
    bool keeps_typed_text;    /* a value such as "007" or 2024-09 prints as typed */
    bool
        reads_bare_conditions; /* `a if c else b` in a param or label, which the first release kept as text */
    bool omits_long_lists;     /* from the manifest and the labels */
    bool keeps_alpha;          /* of an `image` without `background` */
    bool even_outlines;        /* an ellipse's is every point within width / 2 of the curve */
} VersionRules;

/* From 1 to JOB_VERSION. */
const VersionRules *version_rules(int version);
