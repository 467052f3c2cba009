#include "pipeline/base/buffer.h"

#include "pipeline/base/number_text.h"

#include "pipeline/base/letters.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static const char HEX_DIGITS[] = "0123456789abcdef";

Buffer buffer_in_huge_pages(size_t capacity) {
    void *bytes = NULL;
    if (capacity < HUGE_PAGE_NBYTES || posix_memalign(&bytes, HUGE_PAGE_NBYTES, capacity) != 0)
        return (Buffer){0};
    madvise(bytes, capacity, MADV_HUGEPAGE);
    return (Buffer){bytes, 0, capacity};
}

/* One spare byte always stays, for buffer_text's terminator. */
bool buffer_grow(Buffer *buffer, size_t extra_nbytes) {
    size_t capacity = MAX(buffer->size + extra_nbytes + 64, buffer->capacity + buffer->capacity / 2);
    uint8_t *bytes = buffer->failed || extra_nbytes > PTRDIFF_MAX ? NULL : realloc(buffer->bytes, capacity);
    if (!bytes) {
        buffer->failed = true;
        return false;
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = buffer_extend(buffer, length);
    if (!end)
        return;
    va_start(arguments, format);
    vsnprintf(end, length + 1, format, arguments);
    va_end(arguments);
}

void buffer_put_whole(Buffer *buffer, int64_t value, int width, char padding) {
    char digits[20];
    int count = 0;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[count++] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    int length = count + (value < 0);
    char *out = buffer_extend(buffer, (size_t)MAX(length, width));
    if (!out)
        return;
    if (value < 0 && padding == '0')
        *out++ = '-';
    for (; length < width; length++)
        *out++ = padding;
    if (value < 0 && padding != '0')
        *out++ = '-';
    while (count)
        *out++ = digits[--count];
}

void buffer_put_number(Buffer *buffer, double value) {
    char *text = buffer_extend(buffer, NUMBER_TEXT_NBYTES);
    if (text)
        buffer->size -= (size_t)(text + NUMBER_TEXT_NBYTES - put_number_text(text, value));
}

void buffer_put_hex(Buffer *buffer, const uint8_t *bytes, size_t nbytes) {
    char *out = buffer_extend(buffer, 2 * nbytes);
    for (size_t i = 0; out && i < nbytes; i++) {
        out[2 * i] = HEX_DIGITS[bytes[i] >> 4];
        out[2 * i + 1] = HEX_DIGITS[bytes[i] & 15];
    }
}

/* 0 for what JSON must escape, and for a byte that is not UTF-8, as a file's name may have. */
static size_t plain_letter_nbytes(const char *text) {
    uint8_t first = (uint8_t)*text;
    uint32_t code = 0;
    return first < 0x80 ? first >= ' ' && first != '"' && first != '\\' : letter_decode(text, &code);
}

void buffer_put_json_string(Buffer *buffer, const char *text) {
    buffer_putc(buffer, '"');
    while (*text) {
        size_t plain = 0;
        for (size_t step; (step = plain_letter_nbytes(text + plain));)
            plain += step;
        buffer_append(buffer, text, plain);
        text += plain;
        if (*text == '"' || *text == '\\')
            buffer_printf(buffer, "\\%c", *text);
        else if (*text)
            buffer_printf(buffer, "\\u%04x", (uint8_t)*text < 0x80 ? (unsigned)*text : 0xfffd);
        text += *text != 0;
    }
    buffer_putc(buffer, '"');
}

const char *buffer_text(Buffer *buffer) {
    if (!buffer->bytes)
        return "";
    buffer->bytes[buffer->size] = 0;
    return (const char *)buffer->bytes;
}

void buffer_free(Buffer *buffer) {
    free(buffer->bytes);
    *buffer = (Buffer){0};
}
