#include "pipeline/base/isa.h"
#include "pipeline/base/philox.h"
#include "pipeline/base/pool.h"
#include "pipeline/output/hash_backlog.h"
#include "tests/native/unit.h"

enum { FILE_COUNT = 40, BLOCKS_PER_FILE = 12, MOST_BLOCK_NBYTES = 5000, THREAD_COUNT = 6 };

typedef struct {
    Turnstile turn;
    Hasher deferred, at_once;
    BackloggedFile unhashed;
} LongFile;

typedef struct {
    HashBacklog backlog;
    LongFile files[FILE_COUNT];
    size_t file_count;
    _Atomic size_t fault_count, most_held_nbytes;
} Filling;

static uint32_t draw(size_t turn, size_t place) {
    return philox((PhiloxWords){(uint32_t)turn, (uint32_t)place, 0, 0}, 11).a;
}

/* Now and then a block is hashed at once, as one that spilled to disk is. */
static void add_block(void *context, size_t turn) {
    Filling *filling = context;
    LongFile *file = &filling->files[turn % filling->file_count];
    Buffer bytes = {0};
    Error error;
    for (size_t left = draw(turn, 0) % MOST_BLOCK_NBYTES; left > 0; left--)
        buffer_putc(&bytes, (char)draw(turn, left));
    turnstile_enter(&file->turn, turn / filling->file_count);
    hasher_add(&file->at_once, bytes.bytes, bytes.size);
    if (draw(turn, MOST_BLOCK_NBYTES) % 16) {
        filling->fault_count +=
            !hash_backlog_add(&filling->backlog, &file->unhashed, &bytes, &error) || bytes.size;
    } else {
        hash_backlog_settle(&filling->backlog, &file->unhashed);
        hasher_add(&file->deferred, bytes.bytes, bytes.size);
    }
    turnstile_leave(&file->turn);
    hash_backlog_work(&filling->backlog);
    pthread_mutex_lock(&filling->backlog.lock);
    filling->most_held_nbytes = MAX(filling->most_held_nbytes, filling->backlog.nbytes);
    pthread_mutex_unlock(&filling->backlog.lock);
    buffer_free(&bytes);
}

static void fill(Pool *pool, size_t file_count, size_t room_nbytes) {
    static Filling filling;
    filling = (Filling){HASH_BACKLOG_START(room_nbytes), .file_count = file_count};
    for (LongFile *file = filling.files; file < filling.files + file_count; file++) {
        *file = (LongFile){TURNSTILE_START, .unhashed = {&file->deferred}};
        hasher_start(&file->deferred);
        hasher_start(&file->at_once);
    }
    pool_for(pool, file_count * BLOCKS_PER_FILE, add_block, &filling);
    for (LongFile *file = filling.files; file < filling.files + file_count; file++) {
        hash_backlog_settle(&filling.backlog, &file->unhashed);
        assert_memory_equal(hasher_finish(&file->deferred).bytes, hasher_finish(&file->at_once).bytes,
                            sizeof(Digest));
    }
    assert_int_equal(filling.fault_count, 0);
    assert_int_equal(filling.backlog.nbytes, 0);
    assert_true(filling.most_held_nbytes <= room_nbytes + (size_t)THREAD_COUNT * MOST_BLOCK_NBYTES);
    hash_backlog_trim(&filling.backlog);
}

TEST(files_get_libcryptos_digests_within_any_room) {
    static const size_t FILE_COUNTS[] = {1, 15, 16, 17, FILE_COUNT};
    Pool *pool = pool_create(THREAD_COUNT);
    for (Isa isa = ISA_PORTABLE; isa <= ISA_AVX512; isa++) {
        isa_limit(isa);
        for (size_t i = 0; i < COUNT_OF(FILE_COUNTS); i++)
            for (size_t room_nbytes = 1; room_nbytes < MIB(4); room_nbytes *= 10)
                fill(pool, FILE_COUNTS[i], room_nbytes);
    }
    pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(files_get_libcryptos_digests_within_any_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
