#include "tests/native/support.h"

#include "pipeline/base/philox.h"
#include "pipeline/item/preflight.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

uint32_t random_word(Random *random) {
    return philox((PhiloxWords){random->drawn++, 0, 0, 0}, random->seed).a;
}

int random_between(Random *random, int least, int most) {
    return least + (int)(random_word(random) % (uint32_t)(most - least + 1));
}

double random_fraction(Random *random) {
    return random_word(random) * 0x1p-32;
}

void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "the test cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_tree(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static char scratch_folder[64];
static pid_t scratch_owner;

static void remove_scratch_folder(void) {
    if (getpid() == scratch_owner)
        remove_tree(scratch_folder);
}

/* Every run syncs its file system, which is quick only in memory. */
void enter_scratch_folder(void) {
    snprintf(scratch_folder, sizeof scratch_folder, "%s/render-test-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    scratch_owner = getpid();
    require(mkdtemp(scratch_folder) && chdir(scratch_folder) == 0 && atexit(remove_scratch_folder) == 0,
            "make a scratch folder");
}

bool read_file(const char *path, Buffer *content) {
    Error error;
    buffer_clear(content);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = file >= 0 && copy_file(file, path, writer_to_buffer(content), &error);
    close_quietly(&file);
    return ok;
}

void write_file(const char *path, const char *text) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(file >= 0 && write_fully(file, text, strlen(text)) && close(file) == 0, "write a file");
}

static bool read_file_in(const char *folder, const char *name, Buffer *content) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return read_file(path, content);
}

static bool file_differs(const char *expected_folder, const char *folder, const char *name,
                         const char *label) {
    Buffer expected = {0};
    Buffer actual = {0};
    bool found = read_file_in(expected_folder, name, &expected) && read_file_in(folder, name, &actual);
    bool differs = !found || expected.size != actual.size ||
                   (actual.size && memcmp(expected.bytes, actual.bytes, actual.size) != 0);
    size_t at = 0;
    while (differs && at < MIN(expected.size, actual.size) && expected.bytes[at] == actual.bytes[at])
        at++;
    if (label && !found)
        printf("%s: %s is missing\n", label, name);
    else if (label && differs)
        printf("%s: %s differs from byte %zu; it has %zu bytes, and should have %zu\n", label, name, at,
               actual.size, expected.size);
    buffer_free(&expected);
    buffer_free(&actual);
    return differs;
}

int count_differences(const char *expected_folder, const char *folder, const char *label) {
    enum { NAME_COLUMN = 66 };
    Buffer sums = {0};
    int count = !read_file_in(expected_folder, "SHA256SUMS", &sums) || !sums.size;
    buffer_text(&sums);
    for (char *line = (char *)sums.bytes, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        count += file_differs(expected_folder, folder, line + NAME_COLUMN, label);
    }
    buffer_free(&sums);
    return count ? count
                 : file_differs(expected_folder, folder, "SHA256SUMS", label) +
                       file_differs(expected_folder, folder, "manifest.jsonl", label);
}

static void receive(void *context, Severity severity, const Error *message) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Inbox *inbox = context;
    if (severity == SEVERITY_NOTE)
        return;
    ++*(severity == SEVERITY_ERROR ? &inbox->errors : &inbox->warnings);
    pthread_mutex_lock(&lock);
    inbox->last = *message;
    pthread_mutex_unlock(&lock);
}

Reporter inbox_reporter(Inbox *inbox) {
    return (Reporter){receive, inbox};
}

bool test_job_load(TestJob *loaded, const char *text, Inbox *inbox) {
    *loaded = (TestJob){0};
    Reporter reporter = inbox_reporter(inbox);
    return source_from_bytes(&loaded->source, "job.yaml", text, strlen(text), &inbox->last) &&
           job_load(&loaded->job, &loaded->source, NULL, 0, &reporter) &&
           selection_make(&loaded->selection, &loaded->job, NULL, (Shard){0}, &inbox->last) &&
           preflight(&loaded->job, &loaded->selection, &loaded->sample, &reporter);
}

void test_job_free(TestJob *loaded) {
    item_free(&loaded->sample);
    selection_free(&loaded->selection);
    job_free(&loaded->job);
    source_free(&loaded->source);
}

bool job_is_sound(const char *text, Inbox *inbox) {
    TestJob loaded;
    Reporter reporter = inbox_reporter(inbox);
    uint64_t tried = 0;
    bool ok = test_job_load(&loaded, text, inbox) && check_items(&loaded.job, &reporter, &tried);
    test_job_free(&loaded);
    return ok;
}

bool run_text(const char *text, RunOptions options, Outcome *outcome) {
    *outcome = (Outcome){0};
    Reporter reporter = inbox_reporter(&outcome->inbox);
    options.reporter = &reporter;
    TestJob loaded;
    bool ok = test_job_load(&loaded, text, &outcome->inbox) &&
              run_job(&loaded.sample, &loaded.selection, &options, &outcome->status);
    test_job_free(&loaded);
    return ok;
}

bool run_text_afresh(const char *text, RunOptions options, Outcome *outcome) {
    remove_tree(options.out);
    return run_text(text, options, outcome);
}
