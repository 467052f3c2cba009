/* The jobs that the harness renders in many ways. */
#pragma once

#include "tests/native/support.h"

/* Stands in a job's text wherever an op may be given a launch. */
#define LAUNCH_MARK "@"

typedef void CaseRunner(const char *name, const char *text);

/* With each mark replaced by a launch of `block`, or by nothing if that is NULL. */
const char *place_launches(const char *marked, const char *block, Buffer *text);
/* Writes the cases' input images to the current folder, then hands over each case. */
void for_each_case(bool small, CaseRunner *run_case);
