#include "pipeline/expr/value.h"

#include <stdio.h>

bool value_equal(Value a, Value b) {
    const char *a_word = value_word(a);
    const char *b_word = value_word(b);
    if (a_word && b_word)
        return strcmp(a_word, b_word) == 0;
    const ValueList *a_list = value_list(a);
    const ValueList *b_list = value_list(b);
    if (!a_list || !b_list)
        return a == b;
    bool equal = a_list->count == b_list->count;
    for (uint32_t i = 0; equal && i < a_list->count; i++)
        equal = value_equal(a_list->items[i], b_list->items[i]);
    return equal;
}

void value_hash(Value value, Hasher *hasher) {
    const char *word = value_word(value);
    const ValueList *list = value_list(value);
    if (word) {
        hasher_add_whole(hasher, VALUE_TAG_WORD);
        hasher_add_text(hasher, word);
    } else if (list) {
        hasher_add_whole(hasher, VALUE_TAG_LIST | list->count);
        for (uint32_t i = 0; i < list->count; i++)
            value_hash(list->items[i], hasher);
    } else {
        hasher_add_whole(hasher, value == 0 ? 0 : (ValueBits){.value = value}.bits);
    }
}

void value_put_json(Buffer *out, Value value) {
    const char *word = value_word(value);
    const ValueList *list = value_list(value);
    if (word) {
        buffer_put_json_string(out, word);
    } else if (list) {
        buffer_putc(out, '[');
        for (uint32_t i = 0; i < list->count; i++) {
            buffer_puts(out, i ? ", " : "");
            value_put_json(out, list->items[i]);
        }
        buffer_putc(out, ']');
    } else {
        buffer_put_number(out, value);
    }
}

ValueSummary value_summary(Value value) {
    ValueSummary summary;
    const char *word = value_word(value);
    const ValueList *list = value_list(value);
    if (word)
        snprintf(summary.text, sizeof summary.text, "'%.80s'", word);
    else if (list)
        snprintf(summary.text, sizeof summary.text, "a list of %u", list->count);
    else
        snprintf(summary.text, sizeof summary.text, "%.15g", value);
    return summary;
}
