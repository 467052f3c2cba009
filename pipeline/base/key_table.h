/* A hash table of equal-sized records that each begin with a well-mixed 64-bit key. */
#pragma once

#include "pipeline/base/buffer.h"

typedef struct {
    size_t record_nbytes; /* the only member to set */
    Buffer records;       /* in order of arrival */
    uint32_t *slots;      /* 1 + a record's place, or 0 */
    size_t slot_count;
} KeyTable;

/* NULL if there is none. */
void *key_table_find(const KeyTable *table, uint64_t key);
/* The key's record, zeroed after the key if it is new; NULL when memory runs out. Earlier pointers lapse. */
void *key_table_put(KeyTable *table, uint64_t key);
/* Keeps the memory. */
void key_table_clear(KeyTable *table);
void key_table_free(KeyTable *table);
