#pragma once

#include "pipeline/job/job.h"

/* Warns if WebDataset would not read the job's archives as one sample an item. Fails only for lack of memory.
 */
bool check_member_names(const Job *job, const Reporter *reporter, Error *error);
