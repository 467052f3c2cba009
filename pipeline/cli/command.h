/* The command line: one table of flags and one of verbs drive parsing, help, the man page and completion. */
#pragma once

#include "pipeline/cli/messages.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_SIGNAL_BASE = 128 };

typedef enum {
    FLAG_OUT,
    FLAG_SET,
    FLAG_ONLY,
    FLAG_SHARD,
    FLAG_FORCE,
    FLAG_KEEP_GOING,
    FLAG_PRUNE,
    FLAG_BACKEND,
    FLAG_DEVICE,
    FLAG_THREADS,
    FLAG_STREAMS,
    FLAG_MEMORY,
    FLAG_NO_FUSE,
    FLAG_QUIET,
    FLAG_JSON,
    FLAG_TRACE,
    FLAG_TIMINGS,
    FLAG_JOB,
    FLAG_OP,
    FLAG_ITEM,
    FLAG_SHEET,
    FLAG_COUNT,
    FLAG_LABELS,
    FLAG_PIXELS,
    FLAG_TOLERANCE,
    FLAG_MAX_PIXELS,
    FLAG_MIN_PSNR,
    FLAG_MAP,
    FLAG_FORMAT,
    FLAG_KINDS,
} FlagKind;

typedef struct {
    const char *name;
    const char *value; /* how help shows it; NULL for a switch */
    const char *help;
} Flag;

typedef struct Verb Verb;

typedef struct {
    const Verb *verb;
    const char *flags[FLAG_KINDS]; /* the last value of each; "" for a switch that is on */
    const char **operands, **overrides;
    size_t operand_count, override_count;
    Messages messages;
    Reporter reporter;
    bool has_json_result;
} Command;

struct Verb {
    const char *name; /* "" for running a job */
    const char *operands;
    size_t least_operands, most_operands;
    uint32_t flags;             /* a bit for each FlagKind */
    const char *const *formats; /* the first is the default */
    const char *summary, *details;
    int (*run)(Command *command);
};

extern const Flag FLAGS[FLAG_KINDS];
extern const Verb VERBS[]; /* ends with a NULL name */

const Verb *verb_named(const char *name);

/* Each of these reports its fault. */
int usage_error(Command *command, const char *format, ...) PRINTF_LIKE(2);
/* The exit status for an error: 2 if the user must mend the input, else 1. */
int command_fail(Command *command, const Error *error);
/* These leave `value` alone if the flag is not given. */
bool flag_whole(Command *command, FlagKind flag, uint64_t least, uint64_t most, uint64_t *value);
bool flag_choice(Command *command, FlagKind flag, const char *const *choices, int *value);
/* Writes the text to standard output and frees it. Returns `status`, or 1 if that fails. */
int command_print(Command *command, Buffer *text, int status);
/* Closes a --json object with its exit status, and the first error if there was one. */
void end_json_result(Command *command, Buffer *text, int status);

/* Whether `path` is a folder. */
bool require_folder(Command *command, const char *path);

int run_command(Command *command);
int check_command(Command *command);
int plan_command(Command *command);
int verify_command(Command *command);
int diff_command(Command *command);
int merge_command(Command *command);
int explain_command(Command *command);
int sheet_command(Command *command);
int ops_command(Command *command);
int schema_command(Command *command);
int help_command(Command *command);

int print_help(Command *command, const Verb *verb);
int print_version(Command *command);
