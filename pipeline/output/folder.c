#include "pipeline/output/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

ShortName tagged_name(const char *prefix, Shard shard) {
    ShortName name;
    if (shard.count)
        snprintf(name.text, sizeof name.text, "%s%" PRIu64 "-of-%" PRIu64, prefix, shard.number, shard.count);
    else
        snprintf(name.text, sizeof name.text, "%sall", prefix);
    return name;
}

ShortName part_name(Shard shard) {
    return tagged_name(PART_PREFIX, shard);
}

const char *parse_tag(const char *text, Shard *shard) {
    *shard = (Shard){0};
    if (has_prefix(text, "all"))
        return text + strlen("all");
    const char *at = parse_whole(text, &shard->number);
    at = at && has_prefix(at, "-of-") ? parse_whole(at + strlen("-of-"), &shard->count) : NULL;
    return shard->number < shard->count ? at : NULL;
}

int open_subfolder(int parent, const char *name) {
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int open_plain_file(int parent, const char *name) {
    int file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && !S_ISREG(status.st_mode)) {
        close_quietly(&file);
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    }
    return file;
}

bool is_no_plain_file(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == EISDIR || code == EINVAL;
}

/* `shown` is its path inside the output folder. */
static int enter(const Folder *folder, int parent, const char *name, const char *shown, bool create,
                 Error *error) {
    int child = open_subfolder(parent, name);
    if (child < 0 && errno == ENOENT && create && (mkdirat(parent, name, 0777) == 0 || errno == EEXIST))
        child = open_subfolder(parent, name);
    if (child >= 0)
        return child;
    int code = errno;
    struct stat status;
    if (code == ENOENT && !create) {
        error->kind = ERROR_NONE;
    } else if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode)) {
        error_set(error, ERROR_SYSTEM, NOWHERE,
                  "%s/%s is a symbolic link, which could lead outside the output folder", folder->path,
                  shown);
    } else {
        errno = code;
        error_set_system(error, "cannot use the folder %s/%s", folder->path, shown);
    }
    return -1;
}

static bool make_path(const char *path, Error *error) {
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s/", path) >= (int)sizeof partial)
        return fail(error, ERROR_SYSTEM, "the output folder's path is too long");
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (access(partial, F_OK) != 0 && mkdir(partial, 0777) != 0 && errno != EEXIST)
            return fail_system(error, "cannot make the folder %s", partial);
        *slash = '/';
    }
    return true;
}

/* Each shard locks its share of a range of bytes, so runs clash exactly when their items could overlap.
 * The kernel drops the lock when the process ends. */
static bool take_lock(Folder *folder, Error *error) {
    const uint64_t span = UINT64_C(1) << 32;
    Shard shard = folder->shard.count ? folder->shard : (Shard){0, 1};
    off_t start = (off_t)(span * shard.number / shard.count);
    struct flock range = {.l_type = F_WRLCK,
                          .l_whence = SEEK_SET,
                          .l_start = start,
                          .l_len = (off_t)(span * (shard.number + 1) / shard.count) - start};
    folder->lock =
        openat(folder->state, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (folder->lock < 0)
        return fail_system(error, "cannot write %s/" STATE_FOLDER_NAME "/lock", folder->path);
    folder->is_locked = fcntl(folder->lock, F_OFD_SETLK, &range) == 0;
    if (folder->is_locked)
        return true;
    if (errno == EAGAIN || errno == EACCES)
        return fail(error, ERROR_SYSTEM,
                    "another run is using %s and holds its lock; wait for it, or use another --out",
                    folder->path);
    /* Some cluster file systems are mounted without locks. */
    return errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP ||
           fail_system(error, "cannot lock %s", folder->path);
}

static DIR *open_listing(int parent) {
    int own = parent < 0 ? -1 : open_subfolder(parent, ".");
    DIR *listing = own < 0 ? NULL : fdopendir(own);
    if (!listing)
        close_quietly(&own);
    return listing;
}

static bool holds_only_state(const Folder *folder) {
    DIR *listing = open_listing(folder->root);
    if (!listing)
        return false;
    const struct dirent *entry = NULL;
    errno = 0;
    do
        entry = readdir(listing);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                     strcmp(entry->d_name, STATE_FOLDER_NAME) == 0));
    bool is_empty = !entry && !errno;
    closedir(listing);
    return is_empty;
}

bool folder_open(Folder *folder, const char *path, Shard shard, Error *error) {
    *folder = (Folder){path, shard, -1, -1, -1, -1, 0};
    struct rlimit limit;
    folder->max_open_files = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 4 : 0;
    if (!make_path(path, error))
        return false;
    folder->root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->root < 0)
        return fail_system(error, "cannot use the folder %s", path);
    folder->state = enter(folder, folder->root, STATE_FOLDER_NAME, STATE_FOLDER_NAME, true, error);
    if (folder->state < 0 || !take_lock(folder, error))
        return false;
    folder->was_empty = holds_only_state(folder);
    ShortName work = tagged_name(WORK_PREFIX, shard);
    folder->work = enter(folder, folder->state, work.text,
                         tagged_name(STATE_FOLDER_NAME "/" WORK_PREFIX, shard).text, true, error);
    remove_named(folder->work, TEMP_PREFIX);
    return folder->work >= 0;
}

void folder_warn_if_unlocked(const Folder *folder, const Reporter *reporter) {
    if (!folder->is_locked)
        report(reporter, SEVERITY_WARNING, NOWHERE,
               "the file system of %s has no locks; see to it that no other run writes the same items there",
               folder->path);
}

bool folder_ignores_case(const Folder *folder) {
    return faccessat(folder->state, "LOCK", F_OK, 0) == 0;
}

void folder_close(Folder *folder) {
    if (folder->work >= 0)
        unlinkat(folder->state, tagged_name(WORK_PREFIX, folder->shard).text,
                 AT_REMOVEDIR); /* if it is empty */
    close_quietly(&folder->work);
    close_quietly(&folder->lock);
    close_quietly(&folder->state);
    close_quietly(&folder->root);
}

bool folder_sync(const Folder *folder, Error *error) {
    return syncfs(folder->root) == 0 || fail_system(error, "cannot sync %s to disk", folder->path);
}

int open_parent(const Folder *folder, ParentCache *cache, const char *path, bool create, const char **name,
                Error *error) {
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    if (!slash)
        return folder->root;
    size_t length = (size_t)(slash - path);
    if (cache->open && cache->path.size == length && memcmp(cache->path.bytes, path, length) == 0)
        return cache->descriptor;
    if (cache->open)
        close_quietly(&cache->descriptor);
    cache->open = false;
    buffer_clear(&cache->path);
    int parent = folder->root;
    for (const char *part = path; parent >= 0 && part < slash; part += strcspn(part, "/") + 1) {
        buffer_puts(&cache->path, part > path ? "/" : "");
        buffer_append(&cache->path, part, strcspn(part, "/"));
        const char *shown = buffer_text(&cache->path);
        int child = !cache->path.failed || fail_memory(error)
                        ? enter(folder, parent, shown + (part - path), shown, create, error)
                        : -1;
        if (parent != folder->root)
            close_quietly(&parent);
        parent = child;
    }
    cache->descriptor = parent;
    cache->open = parent >= 0;
    return parent;
}

void parent_cache_free(ParentCache *cache) {
    if (cache->open)
        close_quietly(&cache->descriptor);
    cache->open = false;
    buffer_free(&cache->path);
}

bool check_replaceable(const Folder *folder, int parent, const char *name, const char *path, Error *error) {
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode))
        return fail(error, ERROR_SYSTEM, "cannot write %s/%s: a folder (directory) is in its place",
                    folder->path, path);
    return faccessat(parent, ".", W_OK, AT_EACCESS) == 0 ||
           fail_system(error, "cannot write %s/%s", folder->path, path);
}

bool for_each_name(int parent, const char *prefix, NameVisitor *visit, void *context) {
    DIR *listing = open_listing(parent);
    if (!listing)
        return false;
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        if (has_prefix(entry->d_name, prefix))
            visit(context, parent, entry->d_name);
    int code = errno;
    closedir(listing);
    errno = code;
    return !code;
}

static void remove_one(void *context, int parent, const char *name) {
    (void)context;
    unlinkat(parent, name, 0);
}

void remove_named(int parent, const char *prefix) {
    for_each_name(parent, prefix, remove_one, NULL);
}
