#pragma once

#include "pipeline/job/job.h"

/* True if the templates alone show that no two outputs share a path. False says nothing. */
bool paths_proven_distinct(const Job *job, bool ignores_case);
