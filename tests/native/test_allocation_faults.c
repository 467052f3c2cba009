/* Runs each verb again and again, in a child process whose n-th allocation fails. The linker sends our own
 * code's allocations here, and Jansson's go through our code; those of other libraries always succeed. */
#include "pipeline/cli/cli.h"
#include "pipeline/cli/json_hook.h"
#include "tests/native/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LIVE_BLOCKS = 32768, MAX_WORDS = 16, HANG_SECONDS = 60, CHECKED_DESCRIPTORS = 64 };
/* Jansson makes too many allocations to try each. */
enum { JANSSON_STRIDE = 43 };

/* A try forks, which is slow under a sanitizer. The plain build tries every allocation. */
#ifdef RENDER_SANITIZED
enum { TRY_STRIDE = 7 };
#else
enum { TRY_STRIDE = 1 };
#endif

/* In memory that the parent reads after the child has ended. */
typedef struct {
    long fails_at; /* from 1; 0 for never */
    bool keeps_failing;
    long asked_count;
    int status, leaked_descriptors;
    size_t live_count;
} Ration;

static Ration *ration;
static void *live[MAX_LIVE_BLOCKS];
static bool in_child;
static _Thread_local bool is_unnumbered;
static json_malloc_t watched_malloc;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *__real_realloc(void *block, size_t nbytes);
void __real_free(void *block);
void *__wrap_malloc(size_t nbytes);
void *__wrap_calloc(size_t count, size_t each_nbytes);
void *__wrap_realloc(void *block, size_t nbytes);
void __wrap_free(void *block);

static void forget(const void *block) {
    for (size_t i = ration->live_count; block && i-- > 0;) {
        if (live[i] == block) {
            live[i] = live[--ration->live_count];
            return;
        }
    }
}

void *__wrap_realloc(void *block, size_t nbytes) {
    if (!in_child)
        return __real_realloc(block, nbytes);
    pthread_mutex_lock(&lock);
    long number = ration->asked_count += !is_unnumbered;
    void *moved = NULL;
    if (ration->keeps_failing ? number >= ration->fails_at : number == ration->fails_at && !is_unnumbered) {
        errno = ENOMEM;
    } else {
        forget(block);
        require(ration->live_count < MAX_LIVE_BLOCKS, "follow so many blocks");
        moved = live[ration->live_count++] = __real_realloc(block, MAX(nbytes, 1));
    }
    pthread_mutex_unlock(&lock);
    return moved;
}

void *__wrap_malloc(size_t nbytes) {
    return __wrap_realloc(NULL, nbytes);
}

void *__wrap_calloc(size_t count, size_t each_nbytes) {
    void *block = __wrap_realloc(NULL, count * each_nbytes);
    return block ? memset(block, 0, count * each_nbytes) : NULL;
}

void __wrap_free(void *block) {
    pthread_mutex_lock(&lock);
    if (in_child)
        forget(block);
    pthread_mutex_unlock(&lock);
    __real_free(block);
}

static void *jansson_malloc(size_t nbytes) {
    static atomic_long count;
    is_unnumbered = count++ % JANSSON_STRIDE != 0;
    void *block = watched_malloc(nbytes);
    is_unnumbered = false;
    return block;
}

static int count_descriptors(void) {
    int count = 0;
    for (int file = 0; file < CHECKED_DESCRIPTORS; file++)
        count += fcntl(file, F_GETFD) >= 0;
    return count;
}

static void be_child(const char *command) {
    char line[256];
    char *words[MAX_WORDS + 1] = {0};
    int word_count = 0;
    snprintf(line, sizeof line, "render %s", command);
    for (char *rest = line; rest && word_count < MAX_WORDS;)
        words[word_count++] = strsep(&rest, " ");
    require(dup2(creat("stdout", 0600), STDOUT_FILENO) >= 0 &&
                dup2(creat("stderr", 0600), STDERR_FILENO) >= 0,
            "catch the output");
    /* cmocka's handlers would carry on with the tests after a crash. */
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    signal(SIGFPE, SIG_DFL);
    signal(SIGILL, SIG_DFL);
    alarm(HANG_SECONDS);
    int descriptor_count = count_descriptors();
    json_watch_memory();
    json_get_alloc_funcs(&watched_malloc, NULL);
    json_set_alloc_funcs(jansson_malloc, __wrap_free);
    in_child = true;
    ration->status = cli_main(word_count, words);
    ration->leaked_descriptors = count_descriptors() - descriptor_count;
    _exit(0);
}

/* Returns whether the child came to its end. */
static bool run_rationed(const char *command, long fails_at, bool keeps_failing) {
    *ration = (Ration){.fails_at = fails_at, .keeps_failing = keeps_failing};
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        be_child(command);
    int ending = 0;
    require(child > 0 && waitpid(child, &ending, 0) == child, "run a child process");
    return ending == 0;
}

static void run_freely(const char *command) {
    assert_true(run_rationed(command, 0, false));
    assert_int_equal(ration->status, 0);
}

typedef struct {
    const char *command;
    const char *before[2]; /* commands that fill the folder "set" anew before each try */
    bool writes_set;
    const char *made_file;
    int status;
    bool may_warn;           /* and go on without a part of its result */
    const char *steady_from; /* what the result has before this text is measured, and varies */
} Trial;

static void prepare(const Trial *trial) {
    if (trial->writes_set)
        remove_tree("set");
    for (size_t i = 0; i < COUNT_OF(trial->before) && trial->before[i]; i++)
        run_freely(trial->before[i]);
}

static void read_result(const Trial *trial, Buffer *result) {
    read_file(trial->made_file ? trial->made_file : "stdout", result);
    const char *steady = trial->steady_from ? strstr(buffer_text(result), trial->steady_from) : NULL;
    if (steady) {
        result->size = strlen(steady);
        memmove(result->bytes, steady, result->size);
    }
}

/* NULL if the try went well. */
static const char *judge(const Trial *trial, const Buffer *expected, Buffer *text) {
    if (ration->live_count || ration->leaked_descriptors)
        return "it leaks";
    read_file("stderr", text);
    bool names_memory = strcasestr(buffer_text(text), "memory") != NULL;
    if (names_memory && (ration->status == 1 || (trial->may_warn && ration->status == 0)))
        return NULL;
    if (ration->status != trial->status)
        return names_memory ? "the exit status blames the user" : "the message does not name the cause";
    read_result(trial, text);
    if (text->size != expected->size || (text->size && memcmp(text->bytes, expected->bytes, text->size) != 0))
        return "it succeeds with another result";
    return trial->writes_set && count_differences("expected", "set", trial->command) ? "it writes a wrong set"
                                                                                     : NULL;
}

static bool try_once(const Trial *trial, long fails_at, bool keeps_failing, const Buffer *expected) {
    Buffer text = {0};
    prepare(trial);
    const char *fault = run_rationed(trial->command, fails_at, keeps_failing) ? judge(trial, expected, &text)
                                                                              : "it crashes or hangs";
    if (!fault && trial->writes_set && ration->status && !keeps_failing &&
        !(run_rationed(trial->command, 0, false) && !ration->status &&
          !count_differences("expected", "set", trial->command)))
        fault = "the next run does not mend the set";
    if (fault) {
        read_file("stderr", &text);
        printf("render %s, with allocation %ld%s failing: %s (status %d)\n%.600s\n", trial->command, fails_at,
               keeps_failing ? " and all later" : "", fault, ration->status, buffer_text(&text));
    }
    buffer_free(&text);
    return !fault;
}

static void try_every_allocation(Trial trial) {
    Buffer expected = {0};
    prepare(&trial);
    assert_true(run_rationed(trial.command, 0, false));
    assert_int_equal(ration->status, trial.status);
    long allocation_count = ration->asked_count;
    assert_true(allocation_count > 1);
    read_result(&trial, &expected);
    if (trial.writes_set) {
        remove_tree("expected");
        assert_int_equal(rename("set", "expected"), 0);
    }
    int fault_count = 0;
    for (long fails_at = 1; fails_at <= allocation_count; fails_at += TRY_STRIDE)
        fault_count +=
            !try_once(&trial, fails_at, false, &expected) || !try_once(&trial, fails_at, true, &expected);
    buffer_free(&expected);
    assert_int_equal(fault_count, 0);
}

#define SWEEP                                                                                                \
    "matrix: {w: [12, 20], ink: [red, blue], exclude: [{w: 12, ink: red}]}\n"                                \
    "params: {h: w // 2}\n"                                                                                  \
    "ops:\n"                                                                                                 \
    "  - {id: photo, op: image, path: inputs/photo.png}\n"                                                   \
    "  - {op: resize, to: [w, h]}\n"                                                                         \
    "  - {op: polygon, repeat: 2, let: {x: randrange(w)}, points: [[x, 0], [9, 9], [0, 5]], color: ink}\n"   \
    "  - {id: last, op: text, text: \"{index}\", label: \"w{w}\"}\n"                                         \
    "  - {id: dump, op: index-dump, size: 4, launch: {block: 2}}\n"                                          \
    "sinks:\n"                                                                                               \
    "  - {input: last, path: \"{w}/{index}.png\"}\n"                                                         \
    "  - {input: last, path: \"{index}.pgm.gz\", field: instances, ascii: true}\n"                           \
    "  - {input: last, path: \"{index}.json\"}\n"                                                            \
    "  - {input: last, path: labels.jsonl.gz}\n"                                                             \
    "  - {input: dump, path: \"{index}.txt\"}\n"
#define ON_CPU " --backend cpu --threads "

static int write_jobs(__attribute__((unused)) void **state) {
    write_file("photo.yaml", "{ops: [{op: bars, size: [14, 8]}], sinks: [{path: photo.png}]}");
    write_file("sweep.yaml", SWEEP);
    write_file("archive.yaml", SWEEP "archive: {path: \"{shard}.tar\", items: 2}\n");
    write_file("bands.yaml", "{ops: [{op: fill, size: [300, 600]}], sinks: [{path: a.png}, {path: a.ppm}]}");
    write_file("objects.yaml",
               "classes: [a]\n"
               "ops:\n"
               "  - {op: path, size: 20, repeat: 2, d: 'M2 2Q20 {i} 9 18z', label: a}\n"
               "  - {op: line, from: [0, 0], to: [19, 19]}\n"
               "  - {op: resize, to: 12}\n"
               "sinks: [{path: a.png}, {path: b.png, field: classes}, {path: a.json, labels: objects},\n"
               "        {path: a.txt, labels: yolo}, {path: coco.json, labels: coco}]\n");
    write_file("clips.yaml", "{matrix: {clip: [a, b, c]}, count: 2, ops: [{op: fill, size: 3}],"
                             " sinks: [{path: '{clip}.y4m'}]}");
    write_file("words.txt", "a\n\nb\n");
    write_file(
        "language.yaml",
        "version: 2\n"
        "splits: {a: 1, b: 1}\n"
        "matrix: {case: [{id: 007, list: 'range(20)'}]}\n"
        "params: {all: \"lines('words.txt')\", file: \"choice(files('in*/*.{png,jpg}'))\", n: 'range(17)'}\n"
        "ops:\n"
        "  - {id: a, op: rect, size: 'image_size(file)', center: [1, 1], extent: 3, label: stem(file),\n"
        "     color: '[k * uniform(0, 9) for k in range(5) if k > 1] + 1'}\n"
        "  - {op: formula, color: 'sample(a, y, x) + case.list[x] * perlin(x / 3, y) if x else red'}\n"
        "sinks: [{path: '{split}{case.id}.png'}, {path: '{split}.json'}]\n");
    write_file("stream.yaml", "{count: 9, ops: [{op: noise, size: 30}], sinks: [{path: '-', format: ppm}]}");
    run_freely("photo.yaml --out inputs");
    run_freely("sweep.yaml --out first" ON_CPU "1");
    run_freely("sweep.yaml --out second --set seed=1 --set h=7" ON_CPU "1");
    run_freely("archive.yaml --out first-tar" ON_CPU "1");
    run_freely("archive.yaml --out second-tar --set seed=1 --set h=7" ON_CPU "1");
    return 0;
}

TEST(rendering) {
    try_every_allocation((Trial){"sweep.yaml --out set" ON_CPU "1", .writes_set = true});
    try_every_allocation((Trial){"archive.yaml --out set --keep-going" ON_CPU "3", .writes_set = true});
    try_every_allocation((Trial){"bands.yaml --out set --memory 2M" ON_CPU "2", .writes_set = true});
    try_every_allocation((Trial){"objects.yaml --out set" ON_CPU "1", .writes_set = true});
    try_every_allocation((Trial){"language.yaml --out set" ON_CPU "1", .writes_set = true});
    try_every_allocation((Trial){"stream.yaml" ON_CPU "1"});
}

TEST(rendering_over_an_earlier_set) {
    try_every_allocation((Trial){"sweep.yaml --out set --only 1 --force" ON_CPU "1",
                                 {"sweep.yaml --out set" ON_CPU "1"},
                                 .writes_set = true});
    try_every_allocation((Trial){"clips.yaml --out set --only 1 --force" ON_CPU "1",
                                 {"clips.yaml --out set" ON_CPU "1"},
                                 .writes_set = true});
}

TEST(merging) {
    try_every_allocation((Trial){
        "merge set --prune --threads 1",
        {"clips.yaml --out set --shard 0/2" ON_CPU "1", "clips.yaml --out set --shard 1/2" ON_CPU "1"},
        .writes_set = true});
    try_every_allocation((Trial){
        "merge set --threads 1",
        {"sweep.yaml --out set --shard 0/2" ON_CPU "1", "sweep.yaml --out set --shard 1/2" ON_CPU "1"},
        .writes_set = true});
}

TEST(reading_a_job) {
    try_every_allocation((Trial){"check sweep.yaml --set w=[8,9,12]"});
    try_every_allocation((Trial){"plan sweep.yaml --format json" ON_CPU "1", .steady_from = "\"backend\""});
    try_every_allocation((Trial){"plan sweep.yaml --format dot" ON_CPU "1"});
    try_every_allocation((Trial){"explain sweep.yaml 3,3 --op last"});
}

TEST(reading_a_set) {
    try_every_allocation((Trial){"verify first --threads 1"});
    try_every_allocation((Trial){"verify first --job sweep.yaml" ON_CPU "1"});
    try_every_allocation((Trial){"diff first second", .status = 1});
    try_every_allocation((Trial){"diff first-tar second-tar", .status = 1});
    try_every_allocation((Trial){"diff inputs inputs --out map.png", .made_file = "map.png"});
    try_every_allocation((Trial){"sheet first --out sheet.png", .made_file = "sheet.png", .may_warn = true});
}

TEST(describing_the_ops) {
    try_every_allocation((Trial){"ops line"});
    try_every_allocation((Trial){"schema"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rendering),     cmocka_unit_test(rendering_over_an_earlier_set),
        cmocka_unit_test(merging),       cmocka_unit_test(reading_a_job),
        cmocka_unit_test(reading_a_set), cmocka_unit_test(describing_the_ops),
    };
    ration = mmap(NULL, sizeof *ration, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(ration != MAP_FAILED, "share memory");
    enter_scratch_folder();
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
    /* Each try is slow there, and this is the test whose threads share work. */
    cmocka_set_test_filter("rendering");
#endif
#endif
    return cmocka_run_group_tests(tests, write_jobs, NULL);
}
