#include "pipeline/inspect/verify.h"

#include "pipeline/output/manifest_reader.h"
#include "pipeline/output/manifest_writer.h"

#include <errno.h>
#include <fcntl.h>

enum { FILES_AT_ONCE = 1024 };

typedef struct {
    const char *path;
    uint64_t nbytes;
    Digest sha256;
    const char *fault;
} Check;

typedef struct {
    int root;
    Check checks[FILES_AT_ONCE];
    size_t count;
} Round;

static void check_file(void *context, size_t turn) {
    Round *round = context;
    Check *check = &round->checks[turn];
    int file = open_plain_file(round->root, check->path);
    Digest digest;
    uint64_t nbytes = 0;
    if (file < 0)
        check->fault = errno == ENOENT || errno == ENOTDIR ? "missing" : "unreadable";
    else if (!digest_file(file, &digest, &nbytes))
        check->fault = "unreadable";
    else if (nbytes != check->nbytes || !digest_equal(&digest, &check->sha256))
        check->fault = "changed";
    close_quietly(&file);
}

static bool fill_round(Round *round, ManifestReader *reader, Arena *arena, Hasher *sums, Error *error) {
    ManifestEntry entry;
    Buffer line = {0};
    bool ok = true;
    arena_reset(arena);
    for (round->count = 0; ok && round->count < FILES_AT_ONCE;) {
        if (!manifest_next(reader, &entry, error)) {
            ok = error->kind == ERROR_NONE;
            break;
        }
        buffer_clear(&line);
        put_sums_line(&line, &entry);
        hasher_add(sums, line.bytes, line.size);
        const char *path = arena_text(arena, entry.path, strlen(entry.path));
        round->checks[round->count] = (Check){path, entry.nbytes, entry.sha256, NULL};
        ok = (path && !line.failed) || fail_memory(error);
        round->count += ok;
    }
    buffer_free(&line);
    return ok;
}

bool verify_folder(const char *folder, Pool *pool, DifferenceNote *note, void *context, uint64_t *file_count,
                   const Reporter *reporter, Error *error) {
    Round round = {.root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    ManifestReader reader;
    Arena arena = {0};
    Hasher sums;
    hasher_start(&sums);
    bool ok = manifest_open_in(&reader, folder, error);
    for (bool more = ok; more; more = ok && round.count == FILES_AT_ONCE) {
        ok = fill_round(&round, &reader, &arena, &sums, error);
        pool_for(pool, round.count, check_file, &round);
        *file_count += round.count;
        for (size_t i = 0; i < round.count; i++)
            if (round.checks[i].fault)
                note(context, round.checks[i].path, round.checks[i].fault);
    }
    /* SHA256SUMS is a second witness, which shows a manifest that was cut short or edited. */
    int file = ok ? open_plain_file(round.root, SUMS_NAME) : -1;
    Digest expected = hasher_finish(&sums);
    Digest found;
    uint64_t nbytes = 0;
    if (ok && file < 0)
        report(reporter, SEVERITY_WARNING, NOWHERE, "%s has no " SUMS_NAME, folder);
    else if (ok && !(digest_file(file, &found, &nbytes) && digest_equal(&found, &expected)))
        note(context, SUMS_NAME, "changed");
    close_quietly(&file);
    close_quietly(&round.root);
    manifest_close(&reader);
    arena_free(&arena);
    return ok;
}
