#include "pipeline/base/version.h"

/* The same table as "Versions" in docs/job-file.md. */
static const VersionRules RULES[JOB_VERSION] = {
    {.version = 1, .encoder = 1},
    {.version = 2,
     .encoder = 2,
     .draws_follow_values = true,
     .keeps_typed_text = true,
     .reads_bare_conditions = true,
     .omits_long_lists = true,
     .keeps_alpha = true,
     .even_outlines = true},
};

const VersionRules *version_rules(int version) {
    return &RULES[version - 1];
}
