/* The stream logic without a GPU: plans are checked as data, and replayed on the CPU in random legal orders.
 */
#include "pipeline/cpu/cpu_backend.h"
#include "tests/native/unit.h"

enum { MAX_NODES = 64, NO_WAIT = -1 };

static void put_random_op(Buffer *text, int place, Random *random) {
    int input = place ? random_between(random, MAX(place - 5, 0), place - 1) : 0;
    int other = place ? random_between(random, 0, place - 1) : 0;
    buffer_printf(text, "  - {id: n%d, ", place);
    switch (place ? random_between(random, 0, 7) : random_between(random, 0, 1)) {
    case 0:
        buffer_puts(text, "op: noise, size: [24, 16]");
        break;
    case 1:
        buffer_printf(text, "op: checker, size: [24, 16], cell: %d", place + 1);
        break;
    case 2:
        buffer_printf(text, "op: blur, input: n%d, sigma: 0.6", input);
        break;
    case 3:
    case 4:
        buffer_printf(text, "op: blend, inputs: [n%d, n%d], opacity: 0.4", input, other);
        break;
    case 5:
        buffer_printf(text, "op: noise, input: n%d", input);
        break;
    default:
        buffer_printf(text, "op: line, input: n%d, from: [%d, 0], to: [9, 15], color: red", input, place);
    }
    buffer_puts(text, random_between(random, 0, 5) ? "}\n" : ", launch: {block: [8, 4]}}\n");
}

/* Some ops differ by item, and the others can be shared. */
static const char *random_graph(Buffer *text, uint64_t seed) {
    Random random = {.seed = seed};
    int op_count = random_between(&random, 3, 18);
    buffer_clear(text);
    buffer_puts(text, "count: 3\nops:\n");
    for (int place = 0; place < op_count; place++)
        put_random_op(text, place, &random);
    buffer_puts(text, "sinks:\n");
    for (int place = 0; place < op_count; place++)
        if (place == op_count - 1 || random_between(&random, 0, 2) == 0)
            buffer_printf(text, "  - {input: n%d, path: \"%d-{index}.ppm\"}\n", place, place);
    return buffer_text(text);
}

static uint64_t node_bit(uint32_t place) {
    return UINT64_C(1) << place;
}

/* The nodes that a GPU would finish before it starts each one, and no others. */
static void find_earlier_nodes(const Plan *plan, int dropped_wait, uint64_t *earlier) {
    assert_in_range(plan->node_count, 1, MAX_NODES);
    for (uint32_t place = 0; place < plan->node_count; place++) {
        const Node *node = &plan->nodes[place];
        earlier[place] = 0;
        for (uint32_t before = 0; before < place; before++)
            if (plan->nodes[before].stream == node->stream)
                earlier[place] |= earlier[before] | node_bit(before);
        for (uint32_t i = 0; i < node->wait_count; i++) {
            uint32_t awaited = node_wait(plan, node, i);
            assert_true(awaited < place);
            if ((int)(node->first_wait + i) != dropped_wait)
                earlier[place] |= earlier[awaited] | node_bit(awaited);
        }
    }
}

static struct {
    Random random;
    bool keeps_images; /* as a GPU does, instead of painting chunk by chunk */
    int dropped_wait;
    int reordered_count, wait_count;
    Backend cpu;
} replay;

/* Each stream gets a speed of its own, so that one can fall far behind. */
static void shuffle(const Plan *plan, uint32_t *order) {
    uint64_t earlier[MAX_NODES] = {0};
    double speeds[MAX_NODES];
    find_earlier_nodes(plan, replay.dropped_wait, earlier);
    for (size_t stream = 0; stream < MAX_NODES; stream++)
        speeds[stream] = exp2(8 * random_fraction(&replay.random));
    uint64_t done = 0;
    for (uint32_t turn = 0; turn < plan->node_count; turn++) {
        double best = -1;
        order[turn] = 0;
        for (uint32_t place = 0; place < plan->node_count; place++) {
            double score = speeds[plan->nodes[place].stream] * random_fraction(&replay.random);
            if (!(done & node_bit(place)) && !(earlier[place] & ~done) && score > best) {
                best = score;
                order[turn] = place;
            }
        }
        done |= node_bit(order[turn]);
        replay.reordered_count += order[turn] != turn;
    }
}

static bool run_shuffled(Queue *queue, const Batch *batch, const Piece **pieces, Error *error) {
    uint32_t order[MAX_NODES];
    Node nodes[MAX_NODES];
    Plan plan = *batch->plan;
    shuffle(&plan, order);
    for (uint32_t place = 0; place < plan.node_count; place++) {
        nodes[place] = plan.nodes[place];
        nodes[place].feeds_encoder = nodes[place].feeds_encoder && !replay.keeps_images;
    }
    plan.nodes = nodes;
    replay.wait_count = (int)BUFFER_COUNT(&plan.waits, uint32_t);
    Batch shuffled = *batch;
    shuffled.plan = &plan;
    shuffled.node_order = order;
    return replay.cpu.run(queue, &shuffled, pieces, error);
}

static Backend *open_shuffling(const BackendOptions *options, Error *error) {
    Backend *backend = cpu_backend_open(options, error);
    require(backend, "open the CPU back end");
    replay.cpu = *backend;
    backend->run = run_shuffled;
    backend->paints_on_demand = !replay.keeps_images;
    return backend;
}

static void render_in_order(const char *text) {
    Outcome outcome;
    RunOptions options = {.out = "expected",
                          .renderer = {.backend = BACKEND_CPU, .threads = 1, .streams = 1}};
    assert_true(run_text_afresh(text, options, &outcome));
}

static int differences_in_replay(const char *text, int streams, bool no_fuse, const char *label) {
    Outcome outcome;
    RunOptions options = {.out = "actual",
                          .renderer = {.backend = BACKEND_CPU,
                                       .open_cpu = open_shuffling,
                                       .threads = 1,
                                       .streams = streams,
                                       .no_fuse = no_fuse,
                                       .poisons = true}};
    assert_true(run_text_afresh(text, options, &outcome));
    return count_differences("expected", "actual", label);
}

TEST(any_legal_order_gives_the_same_bytes) {
    Buffer text = {0};
    replay.dropped_wait = NO_WAIT;
    for (uint64_t seed = 0; seed < 100; seed++) {
        render_in_order(random_graph(&text, seed));
        for (int way = 0; way < 6; way++) {
            replay.keeps_images = way % 3 != 0;
            if (differences_in_replay(buffer_text(&text), 2 + way, way % 2, "replay"))
                fail_msg("on %d streams:\n%s", 2 + way, buffer_text(&text));
        }
    }
    assert_true(replay.reordered_count > 1000);
    buffer_free(&text);
}

/* `late` takes the buffer of `root`, so it must wait for the other stream's reader too. */
static const char FORK_AND_JOIN[] = "count: 4\n"
                                    "ops:\n"
                                    "  - {id: root, op: noise, size: [24, 16]}\n"
                                    "  - {id: left, op: resize, input: root, to: 5}\n"
                                    "  - {id: right, op: noise, input: root}\n"
                                    "  - {id: late, op: resize, input: left, to: [24, 16]}\n"
                                    "  - {id: further, op: noise, input: right, launch: {block: 8}}\n"
                                    "  - {op: blend, inputs: [late, further], opacity: 0.5}\n"
                                    "sinks: [{path: \"{index}.ppm\"}]\n";

TEST(a_dropped_wait_shows_in_the_bytes) {
    render_in_order(FORK_AND_JOIN);
    replay.keeps_images = true;
    replay.dropped_wait = NO_WAIT;
    assert_int_equal(differences_in_replay(FORK_AND_JOIN, 2, false, "replay"), 0);
    assert_true(replay.wait_count >= 3);
    for (replay.dropped_wait = 0; replay.dropped_wait < replay.wait_count; replay.dropped_wait++) {
        int tries = 0;
        while (tries < 50 && !differences_in_replay(FORK_AND_JOIN, 2, false, NULL))
            tries++;
        assert_in_range(tries, 0, 49);
    }
}

static void make_plan(const char *text, PlanOptions options, TestJob *loaded, Plan *plan) {
    Inbox inbox = {0};
    Error error;
    assert_true(test_job_load(loaded, text, &inbox));
    assert_true(plan_make(plan, &loaded->sample, options, &error));
}

static bool writes(const Node *node, uint32_t buffer) {
    return node->kind != NODE_ENCODE && node->buffer == buffer;
}

static bool reads(const Plan *plan, const Node *node, uint32_t buffer) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (plan->nodes[node->inputs[i]].buffer == buffer)
            return true;
    return false;
}

static bool clash(const Plan *plan, const Node *a, const Node *b) {
    return (writes(a, a->buffer) && (writes(b, a->buffer) || reads(plan, b, a->buffer))) ||
           (writes(b, b->buffer) && reads(plan, a, b->buffer));
}

static void check_events(const Plan *plan) {
    uint64_t awaited = 0;
    for (const Node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        assert_true(node->stream < plan->stream_count);
        for (uint32_t i = 0; i < node->wait_count; i++) {
            assert_int_not_equal(plan->nodes[node_wait(plan, node, i)].stream, node->stream);
            awaited |= node_bit(node_wait(plan, node, i));
        }
    }
    for (uint32_t place = 0; place < plan->node_count; place++)
        assert_int_equal(plan->nodes[place].signals, (awaited & node_bit(place)) != 0);
}

static void check_buffers(const Plan *plan) {
    uint64_t earlier[MAX_NODES] = {0};
    find_earlier_nodes(plan, NO_WAIT, earlier);
    for (uint32_t place = 0; place < plan->node_count; place++) {
        const Node *node = &plan->nodes[place];
        for (uint32_t before = 0; before < place; before++) {
            const Node *other = &plan->nodes[before];
            if (other->shared && !node->shared)
                assert_false(writes(node, other->buffer));
            else if (other->shared == node->shared && clash(plan, other, node))
                assert_true(earlier[place] & node_bit(before));
        }
        for (uint32_t i = 0; i < node->input_count; i++)
            for (uint32_t between = node->inputs[i] + 1; between < place; between++)
                assert_false(writes(&plan->nodes[between], plan->nodes[node->inputs[i]].buffer));
    }
}

TEST(events_cross_streams_and_order_every_clash) {
    Buffer text = {0};
    for (uint32_t seed = 0; seed < 2000; seed++) {
        TestJob loaded;
        Plan plan;
        PlanOptions options = {
            .fuse = seed % 2, .max_streams = 1 + seed % 7, .shared_nbytes = (size_t)(seed % 3) * 2000};
        make_plan(random_graph(&text, seed), options, &loaded, &plan);
        assert_in_range(plan.stream_count, 1, options.max_streams);
        assert_true(plan.shared_nbytes <= options.shared_nbytes);
        check_events(&plan);
        check_buffers(&plan);
        plan_free(&plan);
        test_job_free(&loaded);
    }
    buffer_free(&text);
}

static Plan plan_of_chain(const char *link, bool fuse) {
    Buffer text = {0};
    buffer_puts(&text, "sinks: [{path: a.png}]\nops:\n  - {op: noise, size: 8}\n");
    for (int i = 0; i < 20; i++)
        buffer_printf(&text, "  - %s\n", link);
    TestJob loaded;
    Plan plan;
    make_plan(buffer_text(&text), (PlanOptions){.fuse = fuse, .max_streams = 8}, &loaded, &plan);
    assert_int_equal(plan.stream_count, 1);
    assert_int_equal(plan.waits.size, 0);
    Plan counts = {.node_count = plan.node_count, .buffer_count = plan.buffer_count};
    plan_free(&plan);
    test_job_free(&loaded);
    buffer_free(&text);
    return counts;
}

TEST(a_chain_keeps_one_stream_and_reuses_its_buffers) {
    assert_int_equal(plan_of_chain("{op: noise}", true).node_count, 2);
    assert_int_equal(plan_of_chain("{op: noise}", false).node_count, 22);
    assert_int_equal(plan_of_chain("{op: noise}", false).buffer_count, 1);
    assert_int_equal(plan_of_chain("{op: resize, to: 8}", true).buffer_count, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_legal_order_gives_the_same_bytes),
        cmocka_unit_test(a_dropped_wait_shows_in_the_bytes),
        cmocka_unit_test(events_cross_streams_and_order_every_clash),
        cmocka_unit_test(a_chain_keeps_one_stream_and_reuses_its_buffers),
    };
    enter_scratch_folder();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
