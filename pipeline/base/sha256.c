#include "pipeline/base/sha256.h"

#include "pipeline/base/io.h"

#include <endian.h>
#include <string.h>

void hasher_start(Hasher *hasher) {
    SHA256_Init(&hasher->state);
}

void hasher_add(Hasher *hasher, const void *bytes, size_t nbytes) {
    SHA256_Update(&hasher->state, bytes, nbytes);
}

void hasher_add_text(Hasher *hasher, const char *text) {
    hasher_add(hasher, text, strlen(text) + 1);
}

void hasher_add_whole(Hasher *hasher, uint64_t value) {
    uint64_t little = htole64(value);
    hasher_add(hasher, &little, sizeof little);
}

void hasher_add_digest(Hasher *hasher, const Digest *digest) {
    hasher_add(hasher, digest->bytes, sizeof digest->bytes);
}

Digest hasher_finish(Hasher *hasher) {
    Digest digest;
    SHA256_Final(digest.bytes, &hasher->state);
    return digest;
}

uint64_t hasher_finish_key(Hasher *hasher) {
    Digest digest = hasher_finish(hasher);
    return be64toh(digest_key(&digest));
}

uint64_t text_key(const char *text) {
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add(&hasher, text, strlen(text));
    return hasher_finish_key(&hasher);
}

uint64_t digest_key(const Digest *digest) {
    uint64_t key;
    memcpy(&key, digest->bytes, sizeof key);
    return key;
}

bool digest_equal(const Digest *a, const Digest *b) {
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

bool digest_file(int file, Digest *digest, uint64_t *nbytes) {
    uint8_t block[1 << 16];
    Hasher hasher;
    hasher_start(&hasher);
    *nbytes = 0;
    ssize_t got;
    while ((got = read_fully(file, block, sizeof block)) > 0) {
        hasher_add(&hasher, block, (size_t)got);
        *nbytes += (uint64_t)got;
    }
    *digest = hasher_finish(&hasher);
    return got == 0;
}
