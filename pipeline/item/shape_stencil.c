#include "pipeline/item/shape_stencil.h"

#include "pipeline/codec/byte_runs.h"

enum { MAX_RECORD_NBYTES = 512, MAX_FOLLOWERS = 256, STEP_NBYTES = 16 };

KERNEL_FN uint64_t differences(const uint8_t *a, const uint8_t *b, const uint8_t *kept, size_t at) {
    return (load_eight(a + at) ^ load_eight(b + at)) & load_eight(kept + at);
}

static size_t count_followers(const Stencil *stencil, const uint8_t *end) {
    const uint8_t *first = stencil->record;
    size_t nbytes = stencil->record_nbytes;
    /* A record starts with its op, which tells most apart. */
    if (nbytes > MAX_RECORD_NBYTES || (size_t)(end - first) < 2 * nbytes ||
        load_eight(first) != load_eight(first + nbytes))
        return 0;
    uint8_t kept[MAX_RECORD_NBYTES];
    memset(kept, 0xff, nbytes);
    for (const StencilHole *hole = stencil->holes; hole < stencil->holes + stencil->hole_count; hole++)
        memset(kept + hole->record_offset, 0, hole->record_nbytes);
    size_t count = 0;
    for (const uint8_t *next = first + nbytes; count < MAX_FOLLOWERS && (size_t)(end - next) >= nbytes;
         next += nbytes, count++) {
        uint64_t found = differences(first, next, kept, nbytes - 8);
        for (size_t at = 0; at < nbytes - 8; at += 8)
            found |= differences(first, next, kept, at);
        if (found)
            break;
    }
    return count;
}

/* Reads and writes up to a step too much. */
KERNEL_FN char *put_between(char *to, const char *from, size_t nbytes) {
    memmove(to, from, STEP_NBYTES);
    for (size_t done = STEP_NBYTES; done < nbytes; done += STEP_NBYTES)
        memmove(to + done, from + done, STEP_NBYTES);
    return to + nbytes;
}

size_t stencil_put_followers(const Stencil *stencil, const uint8_t *end, Buffer *out) {
    size_t count = count_followers(stencil, end);
    size_t text_nbytes = out->size - stencil->text_start;
    size_t most_nbytes = text_nbytes + stencil->hole_count * NUMBER_TEXT_NBYTES + STEP_NBYTES + 2;
    char *to = count && !out->failed ? buffer_extend(out, count * most_nbytes) : NULL;
    if (!to)
        return 0;
    const char *text = to - text_nbytes;
    const StencilHole *holes_end = stencil->holes + stencil->hole_count;
    for (size_t i = 1; i <= count; i++) {
        const uint8_t *record = stencil->record + i * stencil->record_nbytes;
        size_t done = 0;
        *to++ = ',';
        *to++ = ' ';
        for (const StencilHole *hole = stencil->holes; hole < holes_end; done = hole++->text_end)
            to = put_stored_number(put_between(to, text + done, hole->text_start - done),
                                   record + hole->record_offset, hole->record_nbytes);
        to = put_between(to, text + done, text_nbytes - done);
    }
    out->size = (size_t)((uint8_t *)to - out->bytes);
    return count * stencil->record_nbytes;
}
