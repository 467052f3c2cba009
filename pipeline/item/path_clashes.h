#pragma once

#include "pipeline/job/job.h"

/* Fails if two outputs share a path. `case_clash` names the first two that differ only in letter case, or has
 * ERROR_NONE. */
bool check_paths(const Job *job, Error *case_clash, Error *error);
