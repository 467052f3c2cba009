/* From the command line to a job that is ready to run. */
#pragma once

#include "pipeline/cli/command.h"
#include "pipeline/item/item.h"
#include "pipeline/run/run.h"

typedef struct {
    Source source;
    Job job;
    Selection selection;
    Item sample;
    RunOptions options;
} LoadedJob;

/* Returns 0, or an exit status after reporting. loaded_job_free follows either way. */
int loaded_job_open(LoadedJob *loaded, Command *command, const char *path);
/* The exit status after a job's faults were reported. Running out of memory is not the job's fault. */
int job_fault_status(const Command *command);
void loaded_job_free(LoadedJob *loaded, Command *command);

/* For the verbs that only read files. NULL after reporting, with the exit status in `status`. */
Pool *command_pool(Command *command, int *status);
/* shard_flag.c: reads I/N or auto. */
bool parse_shard(const char *text, Shard *shard, Error *error);
