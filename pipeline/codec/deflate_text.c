#include "pipeline/codec/deflate_host.h"
#include "pipeline/codec/file_format.h"

enum { HASH_BITS = 13, HASHED_NBYTES = 4 };

static uint32_t hash_at(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word * 0x9E3779B1U >> (32 - HASH_BITS);
}

/* Matching twice is cheaper than keeping the tokens between the passes. */
static void pass_text(Pass pass, DeflateBlock *block, BitWriter *writer, const uint8_t *bytes,
                      uint32_t nbytes) {
    uint32_t last_seen[1 << HASH_BITS] = {0};
    for (uint32_t at = 0; at < nbytes;) {
        uint32_t earlier = at + HASHED_NBYTES <= nbytes ? last_seen[hash_at(bytes + at)] : at;
        uint32_t run = 0;
        if (earlier < at && at - earlier <= DEFLATE_WINDOW)
            while (at + run < nbytes && bytes[earlier + run] == bytes[at + run])
                run++;
        if (run >= HASHED_NBYTES)
            pass_match(pass, block, writer, run, at - earlier);
        else
            pass_literal(pass, block, writer, bytes[at]);
        for (uint32_t end = at + (run >= HASHED_NBYTES ? run : 1); at < end; at++)
            if (at + HASHED_NBYTES <= nbytes)
                last_seen[hash_at(bytes + at)] = at;
    }
}

size_t deflate_text(const uint8_t *bytes, size_t nbytes, uint8_t *out) {
    DeflateBlock block = {0};
    pass_text(PASS_COUNT, &block, NULL, bytes, (uint32_t)nbytes);
    if (plan_coded_block(&block, false) >= stored_chunk_nbytes(nbytes))
        return deflate_stored(bytes, nbytes, out);
    BitWriter writer = start_coded_block(&block, out);
    pass_text(PASS_WRITE, &block, &writer, bytes, (uint32_t)nbytes);
    put_block_end(&block, &writer);
    return (size_t)(writer.next - out);
}
