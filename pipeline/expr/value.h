/* A number, a word or a list, in one double, so that columns of numbers run as plain vector code.
 * Words and lists are NaNs that carry a pointer; every number that an expression yields is finite. */
#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/base/buffer.h"
#include "pipeline/base/sha256.h"

typedef double Value;

typedef struct {
    uint32_t count;
    uint32_t depth;
    uint32_t weight; /* values from here down */
    Value items[];
} ValueList;

#define VALUE_TAG_MASK UINT64_C(0xffff000000000000)
#define VALUE_TAG_WORD UINT64_C(0x7ffa000000000000)
#define VALUE_TAG_LIST UINT64_C(0x7ffb000000000000)

typedef union {
    Value value;
    uint64_t bits;
    const void *pointer;
} ValueBits;

static inline Value value_box(uint64_t tag, const void *pointer) {
    return (ValueBits){.bits = tag | (uintptr_t)pointer}.value;
}

static inline const void *value_unbox(Value value, uint64_t tag) {
    uint64_t bits = (ValueBits){.value = value}.bits;
    return (bits & VALUE_TAG_MASK) == tag ? (ValueBits){.bits = bits & ~VALUE_TAG_MASK}.pointer : NULL;
}

static inline Value value_of_word(const char *word) {
    return value_box(VALUE_TAG_WORD, word);
}

static inline Value value_of_list(const ValueList *list) {
    return value_box(VALUE_TAG_LIST, list);
}

static inline bool value_is_number(Value value) {
    return !__builtin_isnan(value);
}

static inline bool value_is_whole(Value value) {
    return __builtin_fabs(value) <= 0x1p53 && value == (double)(int64_t)value;
}

/* NULL for a value of another kind. */
static inline const char *value_word(Value value) {
    return value_unbox(value, VALUE_TAG_WORD);
}

static inline const ValueList *value_list(Value value) {
    return value_unbox(value, VALUE_TAG_LIST);
}

bool value_equal(Value a, Value b);
void value_hash(Value value, Hasher *hasher);
void value_put_json(Buffer *out, Value value);

/* For messages: 'word', 1.5 or a list of 3. */
typedef struct {
    char text[96];
} ValueSummary;

ValueSummary value_summary(Value value);
