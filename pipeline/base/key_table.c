#include "pipeline/base/key_table.h"

#include <stdlib.h>

static uint64_t *record_at(const KeyTable *table, size_t place) {
    return (uint64_t *)(void *)(table->records.bytes + place * table->record_nbytes);
}

static uint32_t *slot_for(const KeyTable *table, uint64_t key) {
    size_t mask = table->slot_count - 1;
    size_t at = key & mask;
    while (table->slots[at] && *record_at(table, table->slots[at] - 1) != key)
        at = (at + 1) & mask;
    return &table->slots[at];
}

void *key_table_find(const KeyTable *table, uint64_t key) {
    uint32_t slot = table->slots ? *slot_for(table, key) : 0;
    return slot ? record_at(table, slot - 1) : NULL;
}

static bool grow_slots(KeyTable *table, size_t record_count) {
    size_t slot_count = MAX(2 * table->slot_count, 64);
    uint32_t *slots = record_count < UINT32_MAX / 2 ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (size_t place = 0; place < record_count; place++)
        *slot_for(table, *record_at(table, place)) = (uint32_t)place + 1;
    return true;
}

void *key_table_put(KeyTable *table, uint64_t key) {
    size_t record_count = table->records.size / table->record_nbytes;
    if (2 * record_count >= table->slot_count && !grow_slots(table, record_count))
        return NULL;
    uint32_t *slot = slot_for(table, key);
    if (*slot)
        return record_at(table, *slot - 1);
    uint64_t *record = buffer_extend(&table->records, table->record_nbytes);
    if (!record)
        return NULL;
    memset(record, 0, table->record_nbytes);
    *record = key;
    *slot = (uint32_t)record_count + 1;
    return record;
}

void key_table_clear(KeyTable *table) {
    if (table->records.size)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    buffer_clear(&table->records);
}

void key_table_free(KeyTable *table) {
    buffer_free(&table->records);
    free(table->slots);
    *table = (KeyTable){.record_nbytes = table->record_nbytes};
}
