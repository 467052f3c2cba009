#include "pipeline/output/hash_backlog.h"

#include "pipeline/base/sha256_lanes.h"

#include <stdlib.h>

struct BacklogBlock {
    BacklogBlock *next;
    Buffer bytes;
};

/* The functions down to hash_backlog_add are called with the lock held. */
static bool is_ready(const BackloggedFile *file) {
    return file->first && !file->is_in_hand;
}

static void list(HashBacklog *backlog, BackloggedFile *file) {
    if (!is_ready(file))
        return;
    BackloggedFile **place = &backlog->ready;
    while (*place && (*place)->nbytes >= file->nbytes)
        place = &(*place)->next_ready;
    file->next_ready = *place;
    *place = file;
    backlog->ready_count++;
}

static void unlist(HashBacklog *backlog, BackloggedFile *file) {
    if (!is_ready(file))
        return;
    BackloggedFile **place = &backlog->ready;
    while (*place != file)
        place = &(*place)->next_ready;
    *place = file->next_ready;
    backlog->ready_count--;
}

static void hand_back(HashBacklog *backlog, BackloggedFile *file) {
    BacklogBlock *block = file->first;
    file->first = block->next;
    file->nbytes -= block->bytes.size;
    file->is_in_hand = false;
    list(backlog, file);
    backlog->nbytes -= block->bytes.size;
    block->next = backlog->spare;
    backlog->spare = block;
}

/* Of `count` ready files, from `first` on. The lock is let go meanwhile. */
static void hash_first_blocks(HashBacklog *backlog, BackloggedFile *first, size_t count) {
    BackloggedFile *files[HASH_LANES];
    struct iovec parts[HASH_LANES];
    HashInput inputs[HASH_LANES];
    for (size_t i = 0; i < count; i++) {
        BackloggedFile *file = files[i] = i ? files[i - 1]->next_ready : first;
        unlist(backlog, file);
        file->is_in_hand = true;
        parts[i] = (struct iovec){file->first->bytes.bytes, file->first->bytes.size};
        inputs[i] = (HashInput){file->hasher, {&parts[i], 1}, 0};
    }
    pthread_mutex_unlock(&backlog->lock);
    hashers_add(inputs, count);
    pthread_mutex_lock(&backlog->lock);
    for (size_t i = 0; i < count; i++)
        hand_back(backlog, files[i]);
    pthread_cond_broadcast(&backlog->handed_back);
}

bool hash_backlog_add(HashBacklog *backlog, BackloggedFile *file, Buffer *bytes, Error *error) {
    size_t nbytes = bytes->size;
    pthread_mutex_lock(&backlog->lock);
    BacklogBlock *block = backlog->spare ? backlog->spare : calloc(1, sizeof *block);
    if (block) {
        Buffer room = block->bytes;
        backlog->spare = block->next;
        backlog->nbytes += bytes->size;
        *block = (BacklogBlock){NULL, *bytes};
        unlist(backlog, file);
        *(file->first ? &file->last->next : &file->first) = block;
        file->last = block;
        file->nbytes += bytes->size;
        list(backlog, file);
        *bytes = room;
        buffer_clear(bytes);
    }
    pthread_mutex_unlock(&backlog->lock);
    if (block && !bytes->capacity)
        *bytes = buffer_in_huge_pages(nbytes + nbytes / 4);
    return block || fail_memory(error);
}

void hash_backlog_work(HashBacklog *backlog) {
    pthread_mutex_lock(&backlog->lock);
    for (;;) {
        bool is_behind = backlog->nbytes > backlog->most_nbytes / 4 * 3;
        size_t count = is_behind ? 1 : HASH_LANES;
        if (backlog->ready_count >= count)
            hash_first_blocks(backlog, backlog->ready, count);
        else if (backlog->nbytes > backlog->most_nbytes)
            pthread_cond_wait(&backlog->handed_back, &backlog->lock);
        else
            break;
    }
    pthread_mutex_unlock(&backlog->lock);
}

void hash_backlog_settle(HashBacklog *backlog, BackloggedFile *file) {
    pthread_mutex_lock(&backlog->lock);
    while (file->first) {
        if (file->is_in_hand)
            pthread_cond_wait(&backlog->handed_back, &backlog->lock);
        else
            hash_first_blocks(backlog, file, 1);
    }
    pthread_mutex_unlock(&backlog->lock);
}

void hash_backlog_trim(HashBacklog *backlog) {
    for (;;) {
        pthread_mutex_lock(&backlog->lock);
        BacklogBlock *block = backlog->spare;
        backlog->spare = block ? block->next : NULL;
        pthread_mutex_unlock(&backlog->lock);
        if (!block)
            return;
        buffer_free(&block->bytes);
        free(block);
    }
}
