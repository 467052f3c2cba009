/* Renders every case in many ways, and expects the bytes of the plainest way from each. */
#include "cuda/cuda_backend.h"
#include "pipeline/base/isa.h"
#include "tests/native/harness_cases.h"

#include <stdio.h>
#include <unistd.h>

enum { EXIT_DIFFERS = 1, EXIT_BAD_USAGE = 2, EXIT_SKIPPED = 77 };

typedef struct {
    const char *name;
    const char *block; /* of the launches, if there are any */
    RendererOptions options;
    bool portable, avx2, in_small;
} Way;

static const Way PLAINEST = {"plainest", NULL, {.threads = 1, .streams = 1}, .portable = true};

static const Way WAYS[] = {
    {"1 thread, 1 stream", NULL, {.threads = 1, .streams = 1}, .avx2 = true},
    {"3 threads, 8 streams", NULL, {.threads = 3, .streams = 8}, .in_small = true},
    {"no fusing", NULL, {.threads = 2, .streams = 3, .no_fuse = true}},
    {"bands", NULL, {.threads = 1, .memory = LEAST_MEMORY}, .portable = true},
    {"bands on 4 threads", NULL, {.threads = 4, .streams = 2, .memory = MIB(4)}},
    {"blocks of 32 x 32", "[32, 32]", {.threads = 2}, .avx2 = true},
    {"blocks of 7 x 3 in bands", "[7, 3]", {.threads = 2, .memory = LEAST_MEMORY}, .in_small = true},
    {"blocks of 1024 x 1", "1024", {.threads = 1, .streams = 2}, .portable = true},
};

static struct {
    bool gpu, small, verbose;
    const char *only;
    int case_count, run_count, failed_count;
    uint64_t file_count;
} harness;

static bool render(const char *label, const char *marked, const Way *way, Buffer *text) {
    bool plainest = way == &PLAINEST;
    bool gpu = harness.gpu && !plainest;
    RunOptions options = {.renderer = way->options};
    options.out = plainest ? "expected" : "actual";
    options.renderer.backend = gpu ? BACKEND_CUDA : BACKEND_CPU;
    options.renderer.poisons = !plainest;
    isa_limit(way->portable ? ISA_PORTABLE : way->avx2 ? ISA_AVX2 : ISA_AVX512);
    Outcome outcome;
    double start = clock_seconds();
    bool ok = run_text_afresh(place_launches(marked, way->block, text), options, &outcome);
    if (harness.verbose)
        printf("%s: %.3f s\n", label, clock_seconds() - start);
    if (!ok)
        printf("%s: the run failed: %s\n", label, outcome.inbox.last.text);
    if (!ok || plainest)
        return ok;
    require(strcmp(outcome.status.backend, gpu ? "cuda" : "cpu") == 0, "pick the back end");
    harness.run_count++;
    harness.file_count += outcome.status.written;
    return true;
}

/* A launch changes the job's digest in the manifest, and nothing else. */
static bool matches(const char *label, const Way *way) {
    if (way->block)
        require(remove("actual/manifest.jsonl") == 0 &&
                    symlink("../expected/manifest.jsonl", "actual/manifest.jsonl") == 0,
                "set the manifest aside");
    return count_differences("expected", "actual", label) == 0;
}

static void run_case(const char *name, const char *marked) {
    if (harness.only && !strstr(name, harness.only))
        return;
    Buffer text = {0};
    bool has_expected = render(name, marked, &PLAINEST, &text);
    bool ok = has_expected;
    for (const Way *way = WAYS; has_expected && way < WAYS + COUNT_OF(WAYS); way++) {
        bool adds_nothing = way->block && !way->options.memory && !strstr(marked, LAUNCH_MARK);
        if (adds_nothing || (harness.small && !way->in_small))
            continue;
        char label[160];
        snprintf(label, sizeof label, "%s, %s", name, way->name);
        ok = render(label, marked, way, &text) && matches(label, way) && ok;
    }
    if (!ok && (harness.only || !harness.failed_count))
        printf("the job of %s:\n%s\n", name, place_launches(marked, NULL, &text));
    harness.case_count++;
    harness.failed_count += !ok;
    buffer_free(&text);
}

static bool read_arguments(int count, char **arguments) {
    if (count < 2 || (strcmp(arguments[1], "cpu") != 0 && strcmp(arguments[1], "gpu") != 0))
        return false;
    harness.gpu = strcmp(arguments[1], "gpu") == 0;
    for (int i = 2; i < count; i++) {
        if (strcmp(arguments[i], "small") == 0)
            harness.small = true;
        else if (strcmp(arguments[i], "verbose") == 0)
            harness.verbose = true;
        else
            harness.only = arguments[i];
    }
    return true;
}

int main(int count, char **arguments) {
    if (!read_arguments(count, arguments)) {
        fputs("usage: harness cpu|gpu [small] [verbose] [PART OF A CASE'S NAME]\n", stderr);
        return EXIT_BAD_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    char device[96] = "the CPU";
    Error error;
    if (harness.gpu && !cuda_find_device(0, device, sizeof device, &error)) {
        printf("skipped: %s\n", error.text);
        return EXIT_SKIPPED;
    }
    enter_scratch_folder();
    double start = clock_seconds();
    for_each_case(harness.small, run_case);
    printf("%d of %d cases failed on %s: %d runs, %llu files, %.1f s\n", harness.failed_count,
           harness.case_count, device, harness.run_count, (unsigned long long)harness.file_count,
           clock_seconds() - start);
    return harness.failed_count || !harness.case_count ? EXIT_DIFFERS : 0;
}
