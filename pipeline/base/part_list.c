#include "pipeline/base/part_list.h"

/* A shorter part costs more to list than to copy. */
enum { LEAST_LENT_NBYTES = 256 };

/* The copies may still move, so until the end their parts have no address. */
static bool add_part(void *context, const void *bytes, size_t nbytes, Error *error) {
    PartList *list = context;
    size_t count = BUFFER_COUNT(&list->parts, struct iovec);
    struct iovec *parts = BUFFER_ITEMS(&list->parts, struct iovec);
    bool is_lent =
        nbytes >= LEAST_LENT_NBYTES && (uintptr_t)bytes - (uintptr_t)list->lent.start < list->lent.nbytes;
    if (!is_lent)
        buffer_append(&list->copies, bytes, nbytes);
    if (!is_lent && count && !parts[count - 1].iov_base)
        parts[count - 1].iov_len += nbytes;
    else if (nbytes)
        buffer_append(&list->parts, &(struct iovec){is_lent ? (void *)bytes : NULL, nbytes}, sizeof *parts);
    return !(list->parts.failed || list->copies.failed) || fail_memory(error);
}

Writer part_list_start(PartList *list, ByteRange lent) {
    list->lent = lent;
    buffer_clear(&list->parts);
    buffer_clear(&list->copies);
    return (Writer){add_part, list};
}

Parts part_list_finish(PartList *list) {
    struct iovec *parts = BUFFER_ITEMS(&list->parts, struct iovec);
    size_t count = BUFFER_COUNT(&list->parts, struct iovec);
    for (size_t i = 0, copied = 0; i < count; i++) {
        if (!parts[i].iov_base) {
            parts[i].iov_base = list->copies.bytes + copied;
            copied += parts[i].iov_len;
        }
    }
    return (Parts){parts, count};
}

void part_list_free(PartList *list) {
    buffer_free(&list->parts);
    buffer_free(&list->copies);
}
