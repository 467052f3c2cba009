#include "pipeline/cli/loaded_job.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_variable(const char *name, uint64_t *value, Error *error) {
    const char *text = getenv(name);
    const char *end = text ? parse_whole(text, value) : NULL;
    if (!text)
        return fail(error, ERROR_INPUT, "--shard auto needs the variable %s", name);
    return (end && !*end) ||
           fail(error, ERROR_INPUT, "--shard auto needs a whole number in %s, not '%s'", name, text);
}

static bool read_variable_if_set(const char *name, uint64_t *value, Error *error) {
    return !getenv(name) || read_variable(name, value, error);
}

/* An array may start anywhere and have a step. The step is worked out, because Slurm reports 1 for some that
 * do. */
static bool shard_from_slurm(Shard *shard, Error *error) {
    uint64_t task = 0;
    uint64_t first = 0;
    uint64_t step = 1;
    if (!read_variable("SLURM_ARRAY_TASK_ID", &task, error) ||
        !read_variable_if_set("SLURM_ARRAY_TASK_MIN", &first, error) ||
        !read_variable_if_set("SLURM_ARRAY_TASK_STEP", &step, error) ||
        !read_variable("SLURM_ARRAY_TASK_COUNT", &shard->count, error))
        return false;
    uint64_t last = first + (shard->count - 1) * step;
    if (!read_variable_if_set("SLURM_ARRAY_TASK_MAX", &last, error))
        return false;
    uint64_t gaps = MAX(shard->count, 2) - 1;
    step = MAX((last - first) / gaps, 1);
    shard->number = (task - first) / step;
    return (task >= first && task <= last && (last - first) % gaps == 0 && (task - first) % step == 0) ||
           fail(error, ERROR_INPUT,
                "--shard auto needs an evenly spaced Slurm array, as 0-15 or 1-31:2; for a list, use --shard "
                "$SLURM_ARRAY_TASK_ID/N");
}

static bool shard_from_environment(Shard *shard, Error *error) {
    if (getenv("SLURM_ARRAY_TASK_ID"))
        return shard_from_slurm(shard, error);
    if (getenv("JOB_COMPLETION_INDEX"))
        return read_variable("JOB_COMPLETION_INDEX", &shard->number, error) &&
               read_variable("RENDER_SHARDS", &shard->count, error);
    return fail(
        error, ERROR_INPUT,
        "--shard auto needs a Slurm array (SLURM_ARRAY_TASK_ID), or Kubernetes' JOB_COMPLETION_INDEX with "
        "RENDER_SHARDS");
}

bool parse_shard(const char *text, Shard *shard, Error *error) {
    if (same_word(text, "auto")) {
        if (!shard_from_environment(shard, error))
            return false;
    } else {
        const char *at = parse_whole(text, &shard->number);
        at = at && *at == '/' ? parse_whole(at + 1, &shard->count) : NULL;
        if (!at || *at)
            return fail(error, ERROR_INPUT, "--shard needs I/N, as 0/8, or auto, not '%s'", text);
    }
    if (shard->count < 1 || shard->count > MAX_ITEMS)
        return fail(error, ERROR_INPUT, "--shard needs from 1 to %d shards", MAX_ITEMS);
    return shard->number < shard->count ||
           fail(error, ERROR_INPUT,
                "--shard counts from 0, so %" PRIu64 " shards are 0 to %" PRIu64 ", and there is no %" PRIu64,
                shard->count, shard->count - 1, shard->number);
}
