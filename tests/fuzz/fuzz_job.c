/* Loads a job and makes the checks that come before a run. Linker wraps keep the work small, and give every
 * `image` op one picture in memory, so that no input names a real file. */
#include "pipeline/item/preflight.h"
#include "tests/fuzz/harness.h"

#include <stdio.h>

enum { MAX_ITEM_LOADS = 60, MAX_FUZZED_REPEAT = COLUMN_LENGTH + 3 };

static int item_loads;

const char *__wrap_input_file_path(const char *job_path, const char *path, Arena *arena);
bool __real_item_load(Item *item, const Job *job, uint64_t index, Error *error);
bool __wrap_item_load(Item *item, const Job *job, uint64_t index, Error *error);
bool __real_field_from_value(const FieldSpec *spec, Value value, Format format, Arena *arena,
                             FieldValue *field, Error *error);
bool __wrap_field_from_value(const FieldSpec *spec, Value value, Format format, Arena *arena,
                             FieldValue *field, Error *error);

const char *__wrap_input_file_path(const char *job_path, const char *path, Arena *arena) {
    static const char PICTURE[] = "P2 2 2 9 0 3 6 9\n";
    static char picture_path[32];
    REQUIRE(job_path && path && arena);
    if (!*picture_path)
        snprintf(picture_path, sizeof picture_path, "/proc/self/fd/%d",
                 memory_file(PICTURE, strlen(PICTURE)));
    return picture_path;
}

bool __wrap_item_load(Item *item, const Job *job, uint64_t index, Error *error) {
    return item_loads++ < MAX_ITEM_LOADS ? __real_item_load(item, job, index, error)
                                         : fail(error, ERROR_CANCELLED, "enough items for one input");
}

bool __wrap_field_from_value(const FieldSpec *spec, Value value, Format format, Arena *arena,
                             FieldValue *field, Error *error) {
    bool ok = __real_field_from_value(spec, value, format, arena, field, error);
    if (ok && spec == &COMMON_FIELDS[COMMON_REPEAT])
        field->number = MIN(field->number, MAX_FUZZED_REPEAT);
    return ok;
}

static void count_errors(void *context, Severity severity, const Error *message) {
    REQUIRE(*message->text);
    *(int *)context += severity == SEVERITY_ERROR;
}

static bool check_job(const Job *job, const Reporter *reporter) {
    Selection selection;
    Item sample = {0};
    Error error;
    REQUIRE(selection_make(&selection, job, NULL, (Shard){0}, &error));
    item_loads = 0;
    bool ok = preflight(job, &selection, &sample, reporter);
    REQUIRE(!ok || item_find_recipes(&sample, &error));
    item_free(&sample);
    selection_free(&selection);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes) {
    int error_count = 0;
    Reporter reporter = {count_errors, &error_count};
    Source source;
    Error error;
    if (source_from_bytes(&source, "fuzz.yaml", bytes, nbytes, &error)) {
        Job job;
        bool ok = job_load(&job, &source, NULL, 0, &reporter) && check_job(&job, &reporter);
        REQUIRE(ok == (error_count == 0));
        job_free(&job);
    }
    source_free(&source);
    return 0;
}
