#include "pipeline/expr/value.h"

#include "pipeline/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

Value value_as_numeral(Value value) {
    const char *word = value_word(value);
    if (!word || word[strspn(word, "0123456789+-.eE")])
        return value_typed(value) ? value_typed(value)->number : value;
    char *end = NULL;
    double number = strtod(word, &end);
    return end > word && !*end && isfinite(number) ? number + 0.0 : value;
}

Value value_as_number(Value value) {
    const char *word = value_word(value);
    if (word && (same_word(word, "true") || same_word(word, "false")))
        return same_word(word, "true");
    return value_as_numeral(value);
}

int value_as_switch(Value value) {
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on"};
    const char *word = value_word(value);
    for (int i = 0; word && i < (int)COUNT_OF(WORDS); i++)
        if (same_word(word, WORDS[i]))
            return i % 2;
    return -1;
}

/* A list's or a row's. */
static const ValueList *items_of(Value value) {
    return value_list(value) ? value_list(value) : value_row(value);
}

bool value_is_true(Value value) {
    value = value_as_number(value);
    const char *word = value_word(value);
    if (word)
        return *word && value_as_switch(value) != 0;
    return items_of(value) ? items_of(value)->count > 0 : value != 0;
}

const Value *row_find(const ValueList *row, const char *key) {
    for (uint32_t i = 0; i < row->count; i += 2)
        if (strcmp(value_word(row->items[i]), key) == 0)
            return &row->items[i + 1];
    return NULL;
}

const ValueList *list_seal(const Value *items, uint32_t count, Arena *arena) {
    ValueList *list = arena_alloc(arena, sizeof(ValueList) + count * sizeof(Value) + sizeof(Digest));
    if (!list)
        return NULL;
    list->count = list->weight = count;
    for (uint32_t i = 0; i < count; i++) {
        const ValueList *inner = items_of(list->items[i] = items[i]);
        list->weight += inner ? inner->weight : 0;
        list->depth = MAX(list->depth, inner ? inner->depth + 1 : 0);
    }
    Hasher hasher;
    hasher_start(&hasher);
    value_hash(value_of_list(list), &hasher);
    Digest digest = hasher_finish(&hasher);
    memcpy(list->items + count, &digest, sizeof digest);
    list->sealed = true;
    return list;
}

static bool is_text(Value value) {
    return value_word(value) || (value_typed(value) && value_typed(value)->is_text);
}

static bool same_items(Value a, Value b, bool (*same)(Value, Value)) {
    const ValueList *a_items = items_of(a);
    const ValueList *b_items = items_of(b);
    bool equal = a_items && b_items && !value_row(a) == !value_row(b) && a_items->count == b_items->count;
    for (uint32_t i = 0; equal && i < a_items->count; i++)
        equal = same(a_items->items[i], b_items->items[i]);
    return equal;
}

bool value_equal(Value a, Value b) {
    if (value_is_number(a) && value_is_number(b))
        return a == b;
    if (value_spelling(a) && value_spelling(b) && (is_text(a) || is_text(b)))
        return strcmp(value_spelling(a), value_spelling(b)) == 0;
    return items_of(a) ? same_items(a, b, value_equal) : value_as_number(a) == value_as_number(b);
}

bool value_matches(Value value, Value pattern) {
    const ValueList *row = value_row(value);
    const ValueList *wanted = value_row(pattern);
    if (value_list(value))
        return same_items(value, pattern, value_matches);
    if (!row || !wanted) {
        bool comparable =
            (value_spelling(value) && value_spelling(pattern)) || is_text(value) == is_text(pattern);
        return comparable && value_equal(value, pattern);
    }
    for (uint32_t i = 0; i < wanted->count; i += 2) {
        const Value *member = row_find(row, value_word(wanted->items[i]));
        if (!member || !value_matches(*member, wanted->items[i + 1]))
            return false;
    }
    return true;
}

void value_hash(Value value, Hasher *hasher) {
    uint64_t bits = (ValueBits){.value = value}.bits;
    const ValueList *list = items_of(value);
    if (value_spelling(value)) {
        hasher_add_whole(hasher, (bits & VALUE_TAG_MASK) | !is_text(value));
        hasher_add_text(hasher, value_spelling(value));
    } else if (list && list->sealed) {
        hasher_add_whole(hasher, VALUE_TAG_LIST | UINT32_MAX);
        hasher_add(hasher, list->items + list->count, sizeof(Digest));
    } else if (list) {
        hasher_add_whole(hasher, (bits & VALUE_TAG_MASK) | list->count);
        for (uint32_t i = 0; i < list->count; i++)
            value_hash(list->items[i], hasher);
    } else {
        hasher_add_whole(hasher, value == 0 ? 0 : bits);
    }
}

static void put_row_json(Buffer *out, const ValueList *row) {
    const char *separator = "";
    buffer_putc(out, '{');
    for (uint32_t i = 0; i < row->count; i += 2) {
        if (value_is_sealed(row->items[i + 1]))
            continue;
        buffer_puts(out, separator);
        value_put_json(out, row->items[i]);
        buffer_puts(out, ": ");
        value_put_json(out, row->items[i + 1]);
        separator = ", ";
    }
    buffer_putc(out, '}');
}

void value_put_json(Buffer *out, Value value) {
    const ValueList *list = value_list(value);
    if (value_is_number(value)) {
        buffer_put_number(out, value);
    } else if (is_text(value)) {
        buffer_put_json_string(out, value_spelling(value));
    } else if (value_row(value)) {
        put_row_json(out, value_row(value));
    } else if (!list) {
        buffer_put_number(out, value_as_number(value));
    } else if (list->sealed) {
        buffer_puts(out, "null");
    } else {
        buffer_putc(out, '[');
        for (uint32_t i = 0; i < list->count; i++) {
            buffer_puts(out, i ? ", " : "");
            value_put_json(out, list->items[i]);
        }
        buffer_putc(out, ']');
    }
}

ValueSummary value_summary(Value value) {
    ValueSummary summary;
    const ValueList *list = value_list(value);
    if (value_spelling(value))
        snprintf(summary.text, sizeof summary.text, is_text(value) ? "'%.80s'" : "%.80s",
                 value_spelling(value));
    else if (list)
        snprintf(summary.text, sizeof summary.text, "a list of %u", list->count);
    else if (value_row(value))
        snprintf(summary.text, sizeof summary.text, "a row");
    else
        snprintf(summary.text, sizeof summary.text, "%.15g", value);
    return summary;
}
