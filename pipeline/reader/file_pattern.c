#include "pipeline/reader/file_pattern.h"

#include "pipeline/base/io.h"
#include "pipeline/base/text.h"
#include "pipeline/reader/input_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_ALTERNATIVES = 256, MAX_FOLDER_DEPTH = 64, MAX_NAMES_SEEN = 20 * 1000 * 1000 };

typedef struct {
    const char *job_path;
    char path[PATH_MAX]; /* so far, as the pattern spells it */
    size_t most, alternative_count, names_seen;
    Arena *arena;
    Arena scratch;
    PatternMatches *matches;
    Buffer other_cases; /* of const char * */
    Error *error;
} Search;

static bool search_from(Search *search, size_t length, const char *rest, int depth);

/* Puts a name after the first `length` bytes of the path. Returns the new length, or 0 if it is too long. */
static size_t extend(Search *search, size_t length, const char *name, size_t name_length,
                     const char *ending) {
    size_t room = sizeof search->path - length;
    size_t added = (size_t)snprintf(search->path + length, room, "%.*s%s", (int)name_length, name, ending);
    if (added < room)
        return length + added;
    error_set(search->error, ERROR_INPUT, NOWHERE, "a path is over the limit of %d bytes", PATH_MAX - 1);
    return 0;
}

/* Lapses at the next call. */
static const char *real_path(Search *search) {
    arena_reset(&search->scratch);
    return input_file_path(search->job_path, *search->path ? search->path : ".", &search->scratch);
}

static bool is_absent(void) {
    return errno == ENOENT || errno == ENOTDIR;
}

static bool add_path(Search *search, Buffer *paths) {
    if (BUFFER_COUNT(paths, const char *) == search->most)
        return fail(search->error, ERROR_INPUT, "the pattern is over the limit of %zu files", search->most);
    const char *path = arena_text(search->arena, search->path, strlen(search->path));
    buffer_append(paths, &path, sizeof path);
    return (path && !paths->failed) || fail_memory(search->error);
}

/* `type` is a directory entry's. A link whose file is gone is no reason to leave it out in silence. */
static bool add_if_file(Search *search, unsigned char type, bool is_listed) {
    struct stat status;
    if (type == DT_UNKNOWN || type == DT_LNK) {
        const char *path = real_path(search);
        if (!path)
            return fail_memory(search->error);
        if (stat(path, &status) != 0)
            return (!is_listed && is_absent()) || fail_reading(search->error, path);
        type = S_ISREG(status.st_mode) ? DT_REG : DT_DIR;
    }
    return type != DT_REG || add_path(search, &search->matches->paths);
}

/* Links are not followed, so ** cannot go round in circles. */
static bool is_true_folder(DIR *folder, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

/* `part` is the first name of the pattern `rest`. */
static bool visit(Search *search, size_t length, DIR *folder, const struct dirent *entry, const char *part,
                  const char *rest, int depth) {
    const char *name = entry->d_name;
    const char *after = rest + strlen(part);
    if (++search->names_seen > MAX_NAMES_SEEN)
        return fail(search->error, ERROR_INPUT, "the search is over the limit of 20 million names");
    bool descends = strcmp(part, "**") == 0;
    bool matches = descends ? *name != '.' && is_true_folder(folder, entry)
                            : fnmatch(part, name, FNM_PERIOD | FNM_NOESCAPE) == 0;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
        !(matches ||
          (!descends && !*after && fnmatch(part, name, FNM_PERIOD | FNM_NOESCAPE | FNM_CASEFOLD) == 0)))
        return true;
    length = extend(search, length, name, strlen(name), descends || *after ? "/" : "");
    if (!length || !matches)
        return length && add_path(search, &search->other_cases);
    if (descends || *after)
        return search_from(search, length, descends ? rest : after, depth + 1);
    return add_if_file(search, entry->d_type, true);
}

static bool search_folder(Search *search, size_t length, const char *part, const char *rest, int depth) {
    search->path[length] = 0;
    const char *path = real_path(search);
    DIR *folder = path ? opendir(path) : NULL;
    if (!folder)
        return path ? is_absent() || fail_reading(search->error, path) : fail_memory(search->error);
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            search->path[length] = 0;
            ok = !errno || fail_reading(search->error, search->path);
            break;
        }
        ok = visit(search, length, folder, entry, part, rest, depth);
    }
    closedir(folder);
    return ok;
}

/* The path so far is empty or ends in a slash. */
static bool search_from(Search *search, size_t length, const char *rest, int depth) {
    rest += strspn(rest, "/");
    char part[NAME_MAX + 1];
    size_t part_length = strcspn(rest, "/");
    if (depth > MAX_FOLDER_DEPTH || part_length > NAME_MAX)
        return fail(search->error, ERROR_INPUT,
                    "the pattern is over the limit of %d folders deep, and %d bytes a name", MAX_FOLDER_DEPTH,
                    NAME_MAX);
    snprintf(part, sizeof part, "%.*s", (int)part_length, rest);
    const char *after = rest + part_length;
    if (strcmp(part, "**") == 0 && !search_from(search, length, *after ? after : "*", depth + 1))
        return false;
    if (!*part || strpbrk(part, "*?["))
        return !*part || search_folder(search, length, part, rest, depth);
    length = extend(search, length, part, part_length, *after ? "/" : "");
    return length &&
           (*after ? search_from(search, length, after, depth + 1) : add_if_file(search, DT_UNKNOWN, false));
}

/* Searches for each pattern that the first {a,b} stands for. */
static bool search_alternatives(Search *search, const char *pattern) {
    const char *closing = strchr(pattern, '}');
    const char *opening = closing ? memrchr(pattern, '{', (size_t)(closing - pattern)) : NULL;
    if (++search->alternative_count > MAX_ALTERNATIVES)
        return fail(search->error, ERROR_INPUT, "the pattern is over the limit of %d alternatives",
                    MAX_ALTERNATIVES);
    if (!opening || !memchr(opening, ',', (size_t)(closing - opening))) {
        *search->path = '/';
        return search_from(search, *pattern == '/', pattern, 0);
    }
    bool ok = true;
    for (const char *word = opening + 1; ok && word <= closing; word += strcspn(word, ",}") + 1) {
        Buffer one = {0};
        buffer_printf(&one, "%.*s%.*s%s", (int)(opening - pattern), pattern, (int)strcspn(word, ",}"), word,
                      closing + 1);
        ok = one.failed ? fail_memory(search->error) : search_alternatives(search, buffer_text(&one));
        buffer_free(&one);
    }
    return ok;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_matches(Search *search) {
    PatternMatches *matches = search->matches;
    const char **paths = BUFFER_ITEMS(&matches->paths, const char *);
    size_t kept = 0;
    if (paths)
        qsort(paths, BUFFER_COUNT(&matches->paths, const char *), sizeof *paths, compare_paths);
    for (size_t i = 0; paths && i < BUFFER_COUNT(&matches->paths, const char *); i++)
        if (!kept || strcmp(paths[kept - 1], paths[i]) != 0)
            paths[kept++] = paths[i];
    matches->paths.size = kept * sizeof *paths;
    for (size_t i = 0; !matches->other_case && i < BUFFER_COUNT(&search->other_cases, const char *); i++) {
        const char **other = BUFFER_ITEMS(&search->other_cases, const char *) + i;
        if (!kept || !bsearch(other, paths, kept, sizeof *paths, compare_paths))
            matches->other_case = *other;
    }
}

bool pattern_match(const char *job_path, const char *pattern, size_t most, Arena *arena,
                   PatternMatches *matches, Error *error) {
    Search search = {.job_path = job_path, .most = most, .arena = arena, .matches = matches, .error = error};
    /* What ? and [a-z] match must not follow the host program's locale. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return fail_memory(error);
    locale_t before = uselocale(plain);
    bool ok = search_alternatives(&search, pattern);
    uselocale(before);
    freelocale(plain);
    if (ok)
        sort_matches(&search);
    buffer_free(&search.other_cases);
    arena_free(&search.scratch);
    if (!ok || matches->paths.size)
        return ok;
    error_set(error, ERROR_INPUT, NOWHERE, "no file matches '%s'", pattern);
    if (matches->other_case)
        error_append(error, "; letter case counts, and there is %s", matches->other_case);
    else if (strchr(pattern, '\\'))
        error_append(error, "; separate folders with /");
    else
        error_append(error,
                     "; a pattern starts at the job file's folder, and names files, as 'photos/*.jpg'");
    return false;
}
