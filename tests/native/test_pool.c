#include "tests/native/unit.h"

#include <limits.h>
#include <sys/stat.h>

enum { OUTER_TURNS = 23, INNER_TURNS = 41, MOST_THREADS = 9 };

typedef struct {
    Pool *pool;
    int visits[OUTER_TURNS][INNER_TURNS];
    atomic_bool busy[MOST_THREADS], went_wrong;
} Nest;

typedef struct {
    Nest *nest;
    int *visits;
} Row;

/* Back ends keep scratch memory by thread number, so no two threads may share one. */
static void visit_cell(void *context, size_t turn) {
    const Row *row = context;
    Nest *nest = row->nest;
    int thread = pool_thread_number();
    if (thread >= pool_thread_count(nest->pool) || atomic_exchange(&nest->busy[thread], true)) {
        nest->went_wrong = true;
        return;
    }
    row->visits[turn]++;
    nest->busy[thread] = false;
}

static void visit_row(void *context, size_t turn) {
    Nest *nest = context;
    pool_for(nest->pool, INNER_TURNS, visit_cell, &(Row){nest, nest->visits[turn]});
}

TEST(nested_loops_take_every_turn_once) {
    for (int threads = 1; threads <= MOST_THREADS; threads++) {
        Nest nest = {.pool = pool_create(threads)};
        pool_for(nest.pool, 0, visit_row, &nest);
        for (int pass = 1; pass <= 20; pass++) {
            pool_for(nest.pool, OUTER_TURNS, visit_row, &nest);
            for (int cell = 0; cell < OUTER_TURNS * INNER_TURNS; cell++)
                assert_int_equal(nest.visits[cell / INNER_TURNS][cell % INNER_TURNS], pass);
        }
        assert_false(nest.went_wrong);
        pool_destroy(nest.pool);
    }
}

typedef struct {
    pthread_barrier_t barrier;
    atomic_uint threads_seen;
} Meeting;

static void meet(void *context, size_t turn) {
    (void)turn;
    Meeting *meeting = context;
    pthread_barrier_wait(&meeting->barrier);
    meeting->threads_seen |= 1U << pool_thread_number();
}

TEST(all_threads_work_at_once) {
    Pool *pool = pool_create(MOST_THREADS);
    Meeting meeting = {0};
    pthread_barrier_init(&meeting.barrier, NULL, MOST_THREADS);
    pool_for(pool, MOST_THREADS, meet, &meeting);
    assert_int_equal(meeting.threads_seen, (1U << MOST_THREADS) - 1);
    pthread_barrier_destroy(&meeting.barrier);
    pool_destroy(pool);
}

typedef struct {
    Turnstile turnstile;
    Buffer passed;
} Line;

static void pass_through(void *context, size_t turn) {
    Line *queue = context;
    turnstile_enter(&queue->turnstile, turn);
    buffer_append(&queue->passed, &turn, sizeof turn);
    turnstile_leave(&queue->turnstile);
}

TEST(turns_pass_a_turnstile_in_order) {
    enum { COUNT = 1000 };
    Pool *pool = pool_create(5);
    Line queue = {.turnstile = TURNSTILE_START};
    pool_for(pool, COUNT, pass_through, &queue);
    assert_int_equal(BUFFER_COUNT(&queue.passed, size_t), COUNT);
    for (size_t turn = 0; turn < COUNT; turn++)
        assert_int_equal(BUFFER_ITEMS(&queue.passed, size_t)[turn], turn);
    buffer_free(&queue.passed);
    pool_destroy(pool);
}

static int quota_of(const char *membership) {
    write_file("membership", membership);
    return cgroup_core_quota("membership", "groups");
}

TEST(the_tightest_quota_above_a_process_counts) {
    static const char *const FOLDERS[] = {"groups", "groups/pod", "groups/pod/task", "groups/cpu",
                                          "groups/cpu/a"};
    enter_scratch_folder();
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        assert_int_equal(mkdir(FOLDERS[i], 0700), 0);
    write_file("groups/pod/task/cpu.max", "max 100000\n");
    assert_int_equal(quota_of("0::/pod/task\n"), INT_MAX);
    write_file("groups/pod/cpu.max", "250000 100000\n");
    assert_int_equal(quota_of("0::/pod/task\n"), 3);
    write_file("groups/pod/task/cpu.max", "5000 100000\n");
    assert_int_equal(quota_of("0::/pod/task\n"), 1);
    assert_int_equal(quota_of("0::/\n"), INT_MAX);

    write_file("groups/cpu/a/cpu.cfs_quota_us", "-1\n");
    write_file("groups/cpu/a/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_of("3:cpu,cpuacct:/a\n0::/\n"), INT_MAX);
    write_file("groups/cpu/cpu.cfs_quota_us", "200000\n");
    write_file("groups/cpu/cpu.cfs_period_us", "50000\n");
    assert_int_equal(quota_of("3:cpu,cpuacct:/a\n0::/\n"), 4);
    assert_int_equal(quota_of("3:cpuacct,cpu:/docker/seen-only-by-the-host\n"), 4);
    assert_int_equal(quota_of("4:cpuset:/a\nnonsense\n"), INT_MAX);
    assert_int_equal(cgroup_core_quota("absent", "groups"), INT_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_take_every_turn_once),
        cmocka_unit_test(all_threads_work_at_once),
        cmocka_unit_test(turns_pass_a_turnstile_in_order),
        cmocka_unit_test(the_tightest_quota_above_a_process_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
