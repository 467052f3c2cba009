/* Bytes that are written but not yet hashed, of several long files. They wait until enough files have some
 * to fill the lanes of a vector, and any thread then hashes those side by side.
 *
 * A lane is cheaper than the SHA instructions, but many times slower. So once the backlog is nearly full, the
 * file that is furthest behind is hashed alone. */
#pragma once

#include "pipeline/base/buffer.h"
#include "pipeline/base/sha256.h"

#include <pthread.h>

typedef struct BacklogBlock BacklogBlock;

/* Zeroed at first, but for `hasher`, which is the backlog's from hash_backlog_add to hash_backlog_settle. */
typedef struct BackloggedFile {
    Hasher *hasher;
    struct BackloggedFile *next_ready;
    BacklogBlock *first, *last;
    size_t nbytes;
    bool is_in_hand;
} BackloggedFile;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t handed_back;
    size_t most_nbytes;
    size_t nbytes;
    BackloggedFile *ready; /* have blocks, and are in no thread's hand; the furthest behind is first */
    size_t ready_count;
    BacklogBlock *spare;
} HashBacklog;

#define HASH_BACKLOG_START(most_nbytes)                                                                      \
    ((HashBacklog){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, most_nbytes})

/* Takes the file's next bytes, and leaves an empty buffer in their place. One thread at a time per file. */
bool hash_backlog_add(HashBacklog *backlog, BackloggedFile *file, Buffer *bytes, Error *error);
/* Hashes what is due, and returns when there is room for more. */
void hash_backlog_work(HashBacklog *backlog);
/* Returns when all of the file's bytes are hashed. */
void hash_backlog_settle(HashBacklog *backlog, BackloggedFile *file);
/* Frees the room that is not in use, which is all of it once every file is settled. */
void hash_backlog_trim(HashBacklog *backlog);
