/* SHA-256 from libcrypto, and the short keys that we cut from it. */
#pragma once

#include "pipeline/base/error.h"

/* The direct interface needs no allocation and no provider start-up, which count for small files. */
#define OPENSSL_API_COMPAT 0x10101000L
#include <openssl/sha.h>

typedef struct {
    uint8_t bytes[32];
} Digest;

typedef struct {
    SHA256_CTX state;
} Hasher;

void hasher_start(Hasher *hasher);
void hasher_add(Hasher *hasher, const void *bytes, size_t nbytes);
/* With its terminator, so that neighbouring texts cannot run together. */
void hasher_add_text(Hasher *hasher, const char *text);
void hasher_add_whole(Hasher *hasher, uint64_t value);
void hasher_add_digest(Hasher *hasher, const Digest *digest);
Digest hasher_finish(Hasher *hasher);
/* The digest's first 8 bytes, big-endian. */
uint64_t hasher_finish_key(Hasher *hasher);

uint64_t text_key(const char *text);
/* The digest's first 8 bytes, in the host's order. */
uint64_t digest_key(const Digest *digest);
bool digest_equal(const Digest *a, const Digest *b);
/* Reads to the end of the file. Sets errno on failure. */
bool digest_file(int file, Digest *digest, uint64_t *nbytes);
