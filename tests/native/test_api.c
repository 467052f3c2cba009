/* render.h from C, in a host that has its own floating-point mode, signal handlers and allocator for Jansson.
 */
#include "include/render.h"
#include "tests/native/unit.h"

#include <fenv.h>
#include <jansson.h>
#include <signal.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { ITEM_COUNT = 40, IMAGE_NBYTES = 40 * 30 * 3, FLUSH_TO_ZERO = 0x8040 };

/* Each param is another number if tiny ones are flushed, or if rounding goes another way. */
static const char JOB[] =
    "count: 40\n"
    "params: {tiny: 1e-300 / 1e10 * 1e300 * 1e12, own: (1 + index) / 1e308 / 3e9 * 1e308}\n"
    "ops:\n"
    "  - {op: zone-plate, size: [40, 30], frequency: 0.1 + index / 70}\n"
    "  - {op: ellipse, center: [uniform(0, 40), 9], radius: tiny / 9, antialias: true}\n"
    "  - {op: blur, sigma: 1.3}\n"
    "sinks: [{path: '{index}.png'}, {path: '{index}.json'}]\n";

static void finish(RenderTask *task, Buffer *result) {
    RenderStatus status = render_wait(task, RENDER_FOREVER);
    assert_string_equal(render_errors(task), "");
    assert_int_equal(status, RENDER_DONE);
    size_t nbytes = 0;
    const char *bytes = render_result(task, &nbytes);
    if (result)
        buffer_append(result, bytes, nbytes);
    render_task_free(task);
}

static void expect_fault(RenderTask *task, RenderStatus status, const char *words) {
    assert_int_equal(render_wait(task, RENDER_FOREVER), status);
    assert_non_null(strstr(render_errors(task), words));
    render_task_free(task);
}

static RenderJob *load(void) {
    RenderJob *job = NULL;
    finish(render_load("job.yaml", &(RenderOptions){JOB, strlen(JOB), .threads = 3}, &job), NULL);
    return job;
}

static const uint64_t *all_indices(void) {
    static uint64_t indices[ITEM_COUNT];
    for (uint64_t i = 0; i < ITEM_COUNT; i++)
        indices[i] = i;
    return indices;
}

static void make_everything(const char *folder, Buffer *made) {
    RenderJob *job = load();
    RenderArray array = {buffer_extend(made, (size_t)ITEM_COUNT * IMAGE_NBYTES),
                         (size_t)ITEM_COUNT * IMAGE_NBYTES};
    finish(render_draw(job, all_indices(), ITEM_COUNT, RENDER_HOST, &array), NULL);
    assert_null(array.memory);
    finish(render_records(job, all_indices(), ITEM_COUNT, RENDER_HOST, 0), made);
    finish(render_sheet(job, 5), made);
    for (int run = 0; run < 2; run++)
        finish(render_write(job, folder, &(RenderWriteOptions){.backend = "cpu"}), made);
    render_job_free(job);
}

TEST(the_hosts_settings_change_no_byte_and_are_left_alone) {
    Buffer plain = {0};
    Buffer made = {0};
    make_everything("plain", &plain);
    fenv_t before;
    fegetenv(&before);
    fesetround(FE_UPWARD);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
#endif
    json_malloc_t hosts_malloc = NULL;
    json_malloc_t final_malloc = NULL;
    json_get_alloc_funcs(&hosts_malloc, NULL);
    make_everything("made", &made);
    json_get_alloc_funcs(&final_malloc, NULL);
    assert_true(final_malloc == hosts_malloc);
    assert_int_equal(fegetround(), FE_UPWARD);
#ifdef __x86_64__
    assert_int_equal(_mm_getcsr() & FLUSH_TO_ZERO, FLUSH_TO_ZERO);
#endif
    fesetenv(&before);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGINT));
    assert_int_equal(made.size, plain.size);
    assert_memory_equal(made.bytes, plain.bytes, plain.size);
    assert_int_equal(count_differences("plain", "made", "a host's settings"), 0);
    buffer_free(&plain);
    buffer_free(&made);
}

TEST(tasks_run_side_by_side_and_any_may_be_dropped) {
    enum { TASK_COUNT = 12 };
    RenderJob *job = load();
    RenderArray arrays[TASK_COUNT] = {0};
    RenderTask *tasks[TASK_COUNT];
    for (size_t i = 0; i < TASK_COUNT; i++)
        tasks[i] = render_draw(job, all_indices() + i, ITEM_COUNT - i, RENDER_HOST, &arrays[i]);
    for (size_t i = TASK_COUNT; i-- > 0;) {
        if (i % 3)
            render_task_free(tasks[i]);
        else
            finish(tasks[i], NULL);
    }
    render_job_free(job);
    for (size_t i = TASK_COUNT; i-- > 0;) {
        if (i % 3 == 0)
            assert_memory_equal(arrays[i].data, (uint8_t *)arrays[0].data + i * IMAGE_NBYTES,
                                arrays[i].nbytes);
        render_memory_free(arrays[i].memory);
    }
}

TEST(bad_arguments_are_errors) {
    RenderJob *job = load();
    uint8_t pixels[IMAGE_NBYTES];
    RenderArray array = {pixels, sizeof pixels};
    expect_fault(render_draw(job, all_indices(), 2, RENDER_HOST, &array), RENDER_BAD_INPUT,
                 "needs 7200 bytes");
    expect_fault(render_draw(job, &(uint64_t){40}, 1, RENDER_HOST, &array), RENDER_BAD_INPUT, "no item 40");
    expect_fault(render_draw(job, all_indices(), 1, -2, &array), RENDER_BAD_INPUT, "no device");
    expect_fault(render_draw(job, all_indices(), 1, 999, &array), RENDER_GPU_FAILED, "error");
    expect_fault(render_records(job, all_indices(), 1, RENDER_HOST, 2), RENDER_BAD_INPUT, "no record");
    expect_fault(render_sheet(job, 0), RENDER_BAD_INPUT, "from 1");
    expect_fault(render_write(job, "x", &(RenderWriteOptions){.backend = "gpu"}), RENDER_BAD_INPUT, "cuda");
    expect_fault(NULL, RENDER_FAILED, "memory");
    render_job_free(job);
    expect_fault(render_load("absent.yaml", NULL, &job), RENDER_BAD_INPUT, "absent.yaml");
    assert_null(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_settings_change_no_byte_and_are_left_alone),
        cmocka_unit_test(tasks_run_side_by_side_and_any_may_be_dropped),
        cmocka_unit_test(bad_arguments_are_errors),
    };
    enter_scratch_folder();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
