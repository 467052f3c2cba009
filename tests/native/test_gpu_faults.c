/* A GPU that fails, played by the CPU back end under another name. */
#include "pipeline/cpu/cpu_backend.h"
#include "tests/native/unit.h"

#include <stdio.h>
#include <unistd.h>

typedef enum { CALL_OPEN, CALL_OPEN_QUEUE, CALL_RESERVE, CALL_RUN, CALL_READ, CALL_KINDS } Call;

typedef struct {
    Call call;
    int at;      /* the first call of that kind to fail, from 1; 0 for none */
    bool passes; /* only that one call fails; otherwise the GPU is lost for good */
    ErrorKind kind;
    size_t capacity; /* the most that a queue can reserve, if not 0 */
} Fault;

static struct {
    Fault fault;
    Backend cpu;
    atomic_int calls[CALL_KINDS], refusals, open_count;
} gpu;

static bool works(Call call, Error *error) {
    bool due = ++gpu.calls[call] == gpu.fault.at && call == gpu.fault.call;
    if (!due && (gpu.fault.passes || !gpu.refusals))
        return true;
    gpu.refusals++;
    error_set(error, gpu.fault.kind, NOWHERE, "the GPU failed on purpose");
    return false;
}

static Queue *open_queue(Backend *backend, const Plan *plan, Error *error) {
    Queue *queue = works(CALL_OPEN_QUEUE, error) ? gpu.cpu.open_queue(backend, plan, error) : NULL;
    gpu.open_count += queue != NULL;
    return queue;
}

static bool reserve(Queue *queue, size_t table_nbytes, size_t work_nbytes, QueueMemory *memory,
                    Error *error) {
    if (!gpu.fault.capacity || table_nbytes + work_nbytes <= gpu.fault.capacity)
        return works(CALL_RESERVE, error) && gpu.cpu.reserve(queue, table_nbytes, work_nbytes, memory, error);
    gpu.refusals++;
    error_set(error, ERROR_DEVICE_MEMORY, NOWHERE, "the GPU failed on purpose");
    return false;
}

static bool run(Queue *queue, const Batch *batch, const Piece **pieces, Error *error) {
    return works(CALL_RUN, error) && gpu.cpu.run(queue, batch, pieces, error);
}

/* Fails with the bytes already handed over, which is the hardest to take back. */
static bool read_piece(Queue *queue, const Batch *batch, uint32_t turn, Writer out, Error *error) {
    return gpu.cpu.read(queue, batch, turn, out, error) && works(CALL_READ, error);
}

static void close_queue(Queue *queue) {
    gpu.open_count--;
    gpu.cpu.close_queue(queue);
}

static void close_gpu(Backend *backend) {
    gpu.open_count--;
    gpu.cpu.close(backend);
}

static Backend *open_gpu(const BackendOptions *options, Error *error) {
    Backend *backend = works(CALL_OPEN, error) ? cpu_backend_open(options, error) : NULL;
    if (!backend)
        return NULL;
    gpu.cpu = *backend;
    gpu.open_count++;
    backend->name = "cuda";
    backend->open_queue = open_queue;
    backend->reserve = reserve;
    backend->run = run;
    backend->read = read_piece;
    backend->close_queue = close_queue;
    backend->close = close_gpu;
    return backend;
}

/* The launch makes `auto` take the GPU. With several items, the fill is a shared node. */
#define JOB(count, size)                                                                                     \
    "count: " #count "\n"                                                                                    \
    "ops:\n"                                                                                                 \
    "  - {op: fill, size: " size ", color: navy}\n"                                                          \
    "  - {op: line, from: [randrange(20), 0], to: [9, 9999], launch: {block: 32}}\n"                         \
    "sinks: [{path: \"{index}.png\"}, {path: \"{index}.json\"}, {path: \"{index}.ppm\"}]\n"
#define ARCHIVES(items) "archive: {path: \"{shard}.tar\", items: " #items "}\n"

typedef struct {
    const char *name, *text;
    size_t memory;
    uint64_t file_count;
} FaultJob;

static const FaultJob JOBS[] = {
    {"whole items", JOB(9, "[20, 10]"), 0, 27},
    {"archives", JOB(9, "[20, 10]") ARCHIVES(4), 0, 3},
    {"bands", JOB(1, "[300, 1100]"), MIB(3), 3},
    {"bands in archives", JOB(2, "[300, 600]") ARCHIVES(2), MIB(1), 1},
};

static void render_expected(const char *text) {
    Outcome outcome;
    assert_true(run_text_afresh(text, (RunOptions){.out = "expected", .renderer = {.backend = BACKEND_CPU}},
                                &outcome));
}

static bool run_with(const FaultJob *job, BackendChoice backend, int threads, Fault fault, Outcome *outcome) {
    memset(&gpu, 0, sizeof gpu);
    gpu.fault = fault;
    RunOptions options = {.out = "actual",
                          .renderer = {.backend = backend,
                                       .open_gpu = open_gpu,
                                       .threads = threads,
                                       .memory = job->memory,
                                       .poisons = true}};
    bool ok = run_text_afresh(job->text, options, outcome);
    assert_int_equal(gpu.open_count, 0);
    return ok;
}

static void expect_whole_set(const FaultJob *job, const Outcome *outcome) {
    char label[128];
    snprintf(label, sizeof label, "%s, call %d of kind %d", job->name, gpu.fault.at, (int)gpu.fault.call);
    assert_int_equal(count_differences("expected", "actual", label), 0);
    assert_int_equal(outcome->status.written + outcome->status.skipped, job->file_count);
    assert_int_equal(outcome->status.failed, 0);
    assert_int_equal(outcome->inbox.errors, 0);
}

/* Tries a fault at each call in turn, until a run ends before the call comes. */
static void for_each_fault(void (*check)(const FaultJob *job, int threads, Fault fault)) {
    for (const FaultJob *job = JOBS; job < JOBS + COUNT_OF(JOBS); job++) {
        render_expected(job->text);
        for (int threads = 1; threads <= 3; threads += 2) {
            for (Call call = 0; call < CALL_KINDS; call++) {
                Fault fault = {.call = call, .kind = ERROR_DEVICE};
                do {
                    fault.at++;
                    fault.passes = (fault.at + threads / 2) % 2;
                    check(job, threads, fault);
                } while (gpu.refusals);
                assert_true(fault.at > 1);
            }
        }
    }
}

static void check_fallback(const FaultJob *job, int threads, Fault fault) {
    Outcome outcome;
    assert_true(run_with(job, BACKEND_AUTO, threads, fault, &outcome));
    expect_whole_set(job, &outcome);
    assert_int_equal(outcome.status.progress % PROGRESS_PER_ITEM, 0);
    bool on_cpu = strcmp(outcome.status.backend, "cpu") == 0;
    /* A queue that would only have helped with bands is done without. */
    if (fault.call != CALL_OPEN_QUEUE || threads == 1)
        assert_int_equal(on_cpu, gpu.refusals > 0);
    assert_int_equal(outcome.inbox.warnings, on_cpu);
    if (outcome.inbox.warnings)
        assert_string_equal(outcome.inbox.last.text, "the GPU failed on purpose; the CPU does the rest");
}

TEST(under_auto_the_cpu_finishes_with_one_warning) {
    for_each_fault(check_fallback);
}

static void check_clean_failure(const FaultJob *job, int threads, Fault fault) {
    Outcome outcome;
    if (run_with(job, BACKEND_CUDA, threads, fault, &outcome)) {
        assert_true(!gpu.refusals || (fault.call == CALL_OPEN_QUEUE && threads > 1));
        expect_whole_set(job, &outcome);
        return;
    }
    assert_int_equal(outcome.inbox.errors, 1);
    assert_int_equal(outcome.inbox.warnings, 0);
    assert_string_equal(outcome.inbox.last.text, "the GPU failed on purpose");
    assert_false(outcome.status.committed);
    if (fault.call == CALL_OPEN)
        assert_null(outcome.status.backend);
    uint64_t kept = outcome.status.written;
    assert_true(
        run_text(job->text, (RunOptions){.out = "actual", .renderer = {.backend = BACKEND_CPU}}, &outcome));
    assert_int_equal(outcome.status.skipped, kept);
    expect_whole_set(job, &outcome);
}

TEST(under_cuda_the_run_fails_once_and_the_next_goes_on) {
    for_each_fault(check_clean_failure);
}

TEST(a_failed_batch_counts_the_files_that_it_owed) {
    const FaultJob job = {"one item", JOB(1, "[20, 10]"), 0, 3};
    Outcome outcome;
    assert_false(run_with(&job, BACKEND_CUDA, 1, (Fault){CALL_RUN, 1, .kind = ERROR_DEVICE}, &outcome));
    assert_int_equal(outcome.status.failed, 3);
    assert_false(run_with(&job, BACKEND_CUDA, 1, (Fault){CALL_READ, 2, .kind = ERROR_DEVICE}, &outcome));
    assert_int_equal(outcome.status.written, 2);
    assert_int_equal(outcome.status.failed, 1);
}

TEST(a_gpu_short_of_memory_gets_smaller_batches) {
    static const FaultJob LARGE_JOBS[] = {
        {"many items", JOB(48, "[200, 150]") ARCHIVES(48), 0, 1},
        {"one large item", JOB(1, "[600, 1500]"), 0, 3},
    };
    for (const FaultJob *job = LARGE_JOBS; job < LARGE_JOBS + COUNT_OF(LARGE_JOBS); job++) {
        render_expected(job->text);
        for (int threads = 1; threads <= 2; threads++) {
            Outcome outcome;
            Fault fault = {.passes = true, .capacity = MIB(3) / 2};
            assert_true(run_with(job, BACKEND_CUDA, threads, fault, &outcome));
            assert_true(gpu.refusals > 0);
            assert_int_equal(outcome.inbox.warnings, 0);
            expect_whole_set(job, &outcome);
        }
    }
}

TEST(a_gpu_without_memory_is_given_up) {
    for (const FaultJob *job = JOBS; job < JOBS + COUNT_OF(JOBS); job++) {
        Outcome outcome;
        Fault fault = {.passes = true, .capacity = 256};
        render_expected(job->text);
        assert_false(run_with(job, BACKEND_CUDA, 2, fault, &outcome));
        assert_int_equal(outcome.inbox.errors, 1);
        assert_true(run_with(job, BACKEND_AUTO, 2, fault, &outcome));
        assert_int_equal(outcome.inbox.warnings, 1);
        assert_string_equal(outcome.status.backend, "cpu");
        expect_whole_set(job, &outcome);
    }
}

/* Its estimate is enough for `auto` to take the GPU on two threads, as it counts the unseen shapes too. */
static const char SWEEP[] =
    "count: 48\n"
    "ops:\n"
    "  - {op: rect, size: [4, 1000], repeat: 30, center: [randrange(4), 500], extent: [1, 999],\n"
    "     color: [index, i, 0], antialias: true}\n"
    "  - {op: rect, repeat: 900, center: [1, 500], extent: [1, 999], opacity: 0, antialias: true}\n"
    "sinks: [{path: \"{index}.png\"}]\n";

static Outcome sweep_outcome;

static Backend *open_gpu_after_first_file(const BackendOptions *options, Error *error) {
    for (int waits = 0; !sweep_outcome.status.written; waits++) {
        require(waits < 60000, "get a file from the CPU while the GPU starts");
        usleep(1000);
    }
    return open_gpu(options, error);
}

TEST(the_cpu_renders_while_the_gpu_starts) {
    static const struct {
        Fault fault;
        const char *last_backend;
        int warnings;
    } CASES[] = {{{0}, "cuda", 0},
                 {{CALL_OPEN, 1, .kind = ERROR_NO_DEVICE}, "cpu", 0},
                 {{CALL_OPEN, 1, .kind = ERROR_DEVICE}, "cpu", 1},
                 {{CALL_RUN, 1, .kind = ERROR_DEVICE}, "cpu", 1}};
    const FaultJob job = {"sweep", SWEEP, 0, 48};
    render_expected(job.text);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        memset(&gpu, 0, sizeof gpu);
        gpu.fault = CASES[i].fault;
        RunOptions options = {.out = "actual",
                              .renderer = {.open_gpu = open_gpu_after_first_file, .threads = 2}};
        assert_true(run_text_afresh(job.text, options, &sweep_outcome));
        expect_whole_set(&job, &sweep_outcome);
        assert_int_equal(gpu.calls[CALL_OPEN], 1);
        assert_int_equal(gpu.open_count, 0);
        assert_string_equal(sweep_outcome.status.backend, CASES[i].last_backend);
        assert_int_equal(sweep_outcome.inbox.warnings, CASES[i].warnings);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_auto_the_cpu_finishes_with_one_warning),
        cmocka_unit_test(under_cuda_the_run_fails_once_and_the_next_goes_on),
        cmocka_unit_test(a_failed_batch_counts_the_files_that_it_owed),
        cmocka_unit_test(a_gpu_short_of_memory_gets_smaller_batches),
        cmocka_unit_test(a_gpu_without_memory_is_given_up),
        cmocka_unit_test(the_cpu_renders_while_the_gpu_starts),
    };
    enter_scratch_folder();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
