/* A number, a word, a list, a row or a typed number, in one double, so that columns of numbers run as plain
 * vector code. All but numbers are NaNs that carry a pointer; every number that an expression yields is
 * finite. */
#pragma once

#include "pipeline/base/arena.h"
#include "pipeline/base/buffer.h"
#include "pipeline/base/sha256.h"

typedef double Value;

/* Also a row, whose items are a key and its value in turn, sorted by key. */
typedef struct {
    uint32_t count;
    uint32_t depth;
    uint32_t weight; /* values from here down */
    bool sealed;     /* see list_seal */
    Value items[];
} ValueList;

/* A number that prints as the job spells it, as 007, 3.10 or 2024-09. */
typedef struct {
    double number;
    bool is_text; /* JSON gets a string, and not the number */
    char spelling[];
} TypedNumber;

#define VALUE_TAG_MASK UINT64_C(0xffff000000000000)
#define VALUE_TAG_WORD UINT64_C(0x7ffa000000000000)
#define VALUE_TAG_LIST UINT64_C(0x7ffb000000000000)
#define VALUE_TAG_ROW UINT64_C(0x7ffc000000000000)
#define VALUE_TAG_TYPED UINT64_C(0x7ffd000000000000)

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

static inline const ValueList *value_row(Value value) {
    return value_unbox(value, VALUE_TAG_ROW);
}

static inline const TypedNumber *value_typed(Value value) {
    return value_unbox(value, VALUE_TAG_TYPED);
}

/* A word, or the spelling of a typed number; else NULL. */
static inline const char *value_spelling(Value value) {
    return value_typed(value) ? value_typed(value)->spelling : value_word(value);
}

/* The number of a typed number, or of text that is just one, as a folder's name or a line may be. Any other
 * value stays. */
Value value_as_numeral(Value value);
/* For where a number is needed: the same, and 1 for true and 0 for false. */
Value value_as_number(Value value);
/* 1 for true, yes and on, and 0 for false, no and off, in any case; else -1. */
int value_as_switch(Value value);
/* As a condition: all but 0, false, no, off and what is empty are true. */
bool value_is_true(Value value);
/* NULL if the row lacks the key. */
const Value *row_find(const ValueList *row, const char *key);

/* A copy of a long list that carries its digest, so that no item hashes it again. Manifests and labels leave
 * it out. NULL when memory runs out. */
const ValueList *list_seal(const Value *items, uint32_t count, Arena *arena);

static inline bool value_is_sealed(Value value) {
    return value_list(value) && value_list(value)->sealed;
}

/* The language's ==. */
bool value_equal(Value a, Value b);
/* For `exclude`: typed text must be spelt the same, and a row need only have the pattern's members. */
bool value_matches(Value value, Value pattern);
void value_hash(Value value, Hasher *hasher);
void value_put_json(Buffer *out, Value value);

/* For messages: 'word', 1.5 or a list of 3. */
typedef struct {
    char text[96];
} ValueSummary;

ValueSummary value_summary(Value value);
