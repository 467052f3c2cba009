/* What the native tests share: seeded draws, a scratch folder, and running a job from its text. */
#pragma once

#include "pipeline/run/run.h"

typedef struct {
    uint64_t seed;
    uint32_t drawn;
} Random;

uint32_t random_word(Random *random);
/* Both ends included. */
int random_between(Random *random, int least, int most);
double random_fraction(Random *random);
#define RANDOM_PICK(random, array) ((array)[random_word(random) % COUNT_OF(array)])

/* Ends the program if a test's own set-up fails. */
void require(bool holds, const char *what);

/* Makes an empty folder the current one, and removes it at exit. */
void enter_scratch_folder(void);
void remove_tree(const char *path);
/* Replaces the buffer's content. False if there is no such file. */
bool read_file(const char *path, Buffer *content);
void write_file(const char *path, const char *text);
/* Prints each file that two output folders do not share byte for byte, after `label` unless that is NULL.
 * Returns how many there are; a folder without files counts as one. */
int count_differences(const char *expected_folder, const char *folder, const char *label);

/* Counts messages, and keeps the last warning or error. */
typedef struct {
    atomic_int warnings, errors;
    Error last;
} Inbox;

Reporter inbox_reporter(Inbox *inbox);

typedef struct {
    Source source;
    Job job;
    Selection selection;
    Item sample;
} TestJob;

/* test_job_free follows either way. */
bool test_job_load(TestJob *loaded, const char *text, Inbox *inbox);
void test_job_free(TestJob *loaded);
/* Whether the job loads and its items can be prepared. */
bool job_is_sound(const char *text, Inbox *inbox);

typedef struct {
    Inbox inbox;
    RunStatus status;
} Outcome;

/* Fills in the reporter and any opener that is left out. */
bool run_text(const char *text, RunOptions options, Outcome *outcome);
/* The same, into an empty folder. */
bool run_text_afresh(const char *text, RunOptions options, Outcome *outcome);
