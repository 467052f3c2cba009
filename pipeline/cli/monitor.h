#pragma once

#include "pipeline/cli/loaded_job.h"

/* Runs the job while a second thread shows progress and takes signals. Returns the exit status. */
int run_monitored(Command *command, const LoadedJob *loaded, RunStatus *status);
