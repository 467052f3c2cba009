/* The files that a pattern names. It is a shell's: *, ?, [abc], {png,jpg}, and ** for any depth of folders.
 * Only a name that starts with a dot matches one that does. glob() will not do: it lacks **, stats each
 * file, and would take the job's folder for a pattern too. */
#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/base/buffer.h"

typedef struct {
    Buffer paths;           /* of const char *: as the pattern spells them, sorted by bytes */
    const char *other_case; /* a file that only letter case kept out, or NULL */
} PatternMatches;

/* A relative pattern starts at the folder of `job_path`. The texts lie in `arena`. No match is an error. */
bool pattern_match(const char *job_path, const char *pattern, size_t most, Arena *arena,
                   PatternMatches *matches, Error *error);
