/* A mark tape gives the marks that the host would lay out, and is never made where a repetition fails. */
#include "ops/core/mark_tape_run.h"
#include "pipeline/renderer/renderer.h"
#include "tests/native/random_repeats.h"
#include "tests/native/unit.h"

enum { TRIAL_COUNT = 1500, ITEM_COUNT = 4, SHAPE_OP = 1, MOST_WORDS = 128 };

static bool prepare(Item *item, const Job *job, uint32_t index, TapingMode taping) {
    Error error;
    item->scene.taping = taping;
    return item_load(item, job, index, &error) && item_find_recipes(item, &error) &&
           item_prepare(item, NULL, &error);
}

static void clear_padding(const Mark *mark, uint64_t *args) {
    size_t after_flags = offsetof(PicturePaint, aligned) + 1;
    size_t after_rows = offsetof(LineArgs, high) + sizeof(int32_t);
    if (mark->flags & MARK_PICTURE)
        memset((uint8_t *)args + after_flags, 0, offsetof(PicturePaint, reach_x) - after_flags);
    if (mark->kernel == KERNEL_OF_line)
        memset((uint8_t *)(args + mark->args) + after_rows, 0, offsetof(LineArgs, a) - after_rows);
}

/* -0 paints as 0 does. */
static bool same_args(const Mark *mark, const uint64_t *given, uint64_t *args, size_t word_count) {
    uint64_t expected[MOST_WORDS];
    memcpy(expected, given, word_count * sizeof *given);
    clear_padding(mark, expected);
    clear_padding(mark, args);
    for (size_t word = 0; word < word_count; word++)
        if (expected[word] != args[word] && (expected[word] | args[word]) << 1)
            return false;
    return true;
}

static void expect_same_marks(const Scene *plain, const MarkTape *tape, const char *text) {
    assert_int_equal(mark_tape_count(tape), plain->ops[SHAPE_OP].mark_count);
    for (uint32_t i = 0; i < mark_tape_count(tape); i++) {
        uint64_t args[MOST_WORDS] = {0};
        Mark mark = lay_out_mark(tape, i, args, 0);
        uint32_t number = plain->ops[SHAPE_OP].first_mark + i;
        Mark expected = *scene_mark(plain, number);
        size_t word_count = scene_note(plain, number)->args_words;
        bool same = word_count <= tape->args_words &&
                    same_args(&mark, scene_args(plain) + mark_first_word(&expected), args, word_count);
        expected.args -= mark_first_word(&expected);
        if (!same || memcmp(&expected, &mark, sizeof mark) != 0)
            fail_msg("mark %u differs in\n%s", i, text);
    }
}

typedef struct {
    int taped, failed;
} Counts;

static void compare_items(const char *text, Counts *counts) {
    TestJob loaded;
    Inbox inbox = {0};
    Item plain = {0};
    Item taped = {0};
    test_job_load(&loaded, text, &inbox);
    for (uint32_t index = 0; loaded.sample.job && index < ITEM_COUNT; index++) {
        bool holds = prepare(&plain, &loaded.job, index, TAPING_OFF);
        if (holds != prepare(&taped, &loaded.job, index, TAPING_ON))
            fail_msg("item %u fails only one way in\n%s", index, text);
        const MarkTape *tape = holds ? scene_mark_tape(&taped.scene, SHAPE_OP) : NULL;
        if (tape)
            expect_same_marks(&plain.scene, tape, text);
        assert_true(!holds || plain.outputs[0].recipe == taped.outputs[0].recipe);
        counts->taped += tape != NULL;
        counts->failed += !holds;
    }
    item_free(&plain);
    item_free(&taped);
    test_job_free(&loaded);
}

TEST(random_repeats_give_the_same_marks_or_the_same_fault) {
    Counts counts = {0, 0};
    for (uint64_t trial = 0; trial < TRIAL_COUNT; trial++) {
        Buffer job = random_repeats_job(trial, 1, trial % 3 == 0);
        compare_items(buffer_text(&job), &counts);
        buffer_free(&job);
    }
    print_message("%d items were taped, and %d failed\n", counts.taped, counts.failed);
    assert_true(counts.taped > TRIAL_COUNT);
    assert_true(counts.failed > TRIAL_COUNT / 4);
}

/* As when the CPU takes over items that were prepared for a GPU. */
TEST(the_cpu_paints_taped_marks_among_others) {
    int taped_count = 0;
    for (uint64_t trial = 0; trial < 20; trial++) {
        Buffer job = random_repeats_job(trial, 4, true);
        TestJob loaded;
        Inbox inbox = {0};
        Item taped = {0};
        Error error;
        assert_true(test_job_load(&loaded, buffer_text(&job), &inbox));
        assert_true(prepare(&taped, &loaded.job, loaded.sample.index, TAPING_ON));
        uint32_t last = loaded.job.sinks[0].input;
        Format format = taped.scene.ops[last].format;
        static uint16_t pixels[2][71 * 45 * 4];
        Renderer *renderer =
            renderer_open(&(RendererSetup){{BACKEND_CPU}, &loaded.sample, 1, {&last, 1}}, &error);
        Surface images[] = {surface_make((uint8_t *)pixels[0], format, 0, format.height),
                            surface_make((uint8_t *)pixels[1], format, 0, format.height)};
        assert_true(renderer && renderer_draw(renderer, &loaded.sample, &images[0], &error) &&
                    renderer_draw(renderer, &taped, &images[1], &error));
        assert_memory_equal(pixels[0], pixels[1], surface_nbytes(images));
        taped_count += taped.scene.mark_tapes.size > 0;
        renderer_close(renderer);
        item_free(&taped);
        test_job_free(&loaded);
        buffer_free(&job);
    }
    assert_true(taped_count > 10);
}

int main(void) {
    enter_scratch_folder();
    write_repeat_pictures();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_repeats_give_the_same_marks_or_the_same_fault),
        cmocka_unit_test(the_cpu_paints_taped_marks_among_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
