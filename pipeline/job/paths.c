#include "pipeline/job/paths.h"

#include "pipeline/base/text.h"

#include <limits.h>
#include <string.h>

const char *path_tidy(const char *path, Arena *arena) {
    char *tidy = arena_alloc(arena, strlen(path) + 1);
    for (char *out = tidy; tidy && *path; path++) {
        bool starts_part = out == tidy || out[-1] == '/';
        if (starts_part && has_prefix(path, "./"))
            path += strspn(path + 1, "/");
        else if (*path != '/' || out == tidy || !starts_part)
            *out++ = *path;
    }
    return tidy;
}

bool path_check_inside(const char *path, Position at, Error *error) {
    if (has_control_letter(path))
        return fail_at(error, at, "the path holds a control character");
    if (strchr(path, '\\'))
        return fail_at(error, at, "the path '%s' holds a backslash; separate folders with /", path);
    if (strlen(path) >= PATH_MAX / 2)
        return fail_at(error, at, "the path is over the limit of %d bytes", PATH_MAX / 2 - 1);
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (*path == '/' || (length == 2 && has_prefix(part, "..")))
            return fail_at(error, at,
                           "the path '%s' leads outside the output folder; use out: or --out to pick that",
                           path);
        if (length == 0 || (length == 1 && *part == '.'))
            return fail_at(error, at, "the path '%s' has an empty part", path);
        if (length > NAME_MAX)
            return fail_at(error, at, "a name in the path is over the limit of %d bytes", NAME_MAX);
        part += length;
        if (!*part)
            return true;
    }
}

bool path_check_output(const char *path, Position at, Error *error) {
    static const char *const RESERVED[] = {SUMS_NAME, MANIFEST_NAME, STATE_FOLDER_NAME};
    size_t length = strcspn(path, "/");
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++)
        if (length == strlen(RESERVED[i]) && has_prefix(path, RESERVED[i]))
            return fail_at(error, at, "render keeps the name %s for itself; pick another path", RESERVED[i]);
    return path_check_inside(path, at, error);
}
