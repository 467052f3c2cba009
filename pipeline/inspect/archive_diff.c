#include "pipeline/inspect/archive_diff.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    int file;
    TarMember member;
    bool has_member;
} Side;

static bool same_content(const Side *a, const Side *b) {
    uint8_t a_bytes[16384];
    uint8_t b_bytes[sizeof a_bytes];
    bool same = a->member.nbytes == b->member.nbytes;
    for (uint64_t at = 0; same && at < a->member.nbytes; at += sizeof a_bytes) {
        size_t nbytes = MIN(sizeof a_bytes, a->member.nbytes - at);
        same = pread(a->file, a_bytes, nbytes, (off_t)(a->member.offset + at)) == (ssize_t)nbytes &&
               pread(b->file, b_bytes, nbytes, (off_t)(b->member.offset + at)) == (ssize_t)nbytes &&
               memcmp(a_bytes, b_bytes, nbytes) == 0;
    }
    return same;
}

static PictureReader *open_member(const Side *side, Error *error) {
    bool found = lseek(side->file, (off_t)side->member.offset, SEEK_SET) >= 0;
    int copy = found ? fcntl(side->file, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        return picture_open_file(copy, side->member.nbytes, side->member.path, error);
    error_set_system(error, "cannot read %s", side->member.path);
    return NULL;
}

static bool advance(Side *side) {
    side->has_member = side->has_member && tar_next_member(side->file, &side->member);
    return side->has_member;
}

bool diff_archives(int a_file, int b_file, ArchiveDiff *diff, ImageDiff *pixels, Error *error) {
    Side a = {.file = a_file, .has_member = true};
    Side b = {.file = b_file, .has_member = true};
    bool has_pixels = false;
    *diff = (ArchiveDiff){0};
    for (; advance(&a) + advance(&b) > 0; diff->member_count++) {
        bool paired = a.has_member && b.has_member && strcmp(a.member.path, b.member.path) == 0;
        if ((paired && same_content(&a, &b)) || diff->changed_count++)
            continue;
        diff->first = a.has_member ? a.member : b.member;
        PictureReader *first = paired ? open_member(&a, error) : NULL;
        has_pixels =
            first && diff_pictures(first, open_member(&b, error), (DiffRules){0}, NULL, pixels, error);
    }
    return has_pixels;
}
