#include "pipeline/document/source.h"

#include "pipeline/base/io.h"
#include "pipeline/base/text.h"

#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <unistd.h>

static bool starts_with(const Buffer *text, const char *mark) {
    return text->bytes && text->size >= strlen(mark) && memcmp(text->bytes, mark, strlen(mark)) == 0;
}

static bool convert_from_utf16(Source *source, Error *error) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return fail_system(error, "cannot read UTF-16");
    Buffer utf16 = source->text;
    source->text = (Buffer){0};
    char *in = (char *)utf16.bytes;
    size_t in_left = utf16.size;
    size_t out_left = 2 * utf16.size;
    char *out = buffer_extend(&source->text, out_left);
    bool ok = out || fail_memory(error);
    if (ok) {
        ok = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
        source->text.size -= out_left;
        if (!ok)
            error_set(error, ERROR_INPUT, source_position(source, source->text.size),
                      "the file is not valid UTF-16 here; save it as UTF-8");
    }
    iconv_close(converter);
    buffer_free(&utf16);
    return ok;
}

/* The code unit of an escape such as \ud83d, or 0. */
static uint32_t read_escape(const uint8_t *text) {
    uint32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = hex_digit((char)text[i]);
        if (digit < 0)
            return 0;
        unit = unit << 4 | (uint32_t)digit;
    }
    return text[0] == '\\' && text[1] == 'u' ? unit : 0;
}

/* JSON escapes an emoji as two surrogates, which libyaml refuses; YAML has one longer escape for it. */
static void join_json_surrogates(Buffer *text) {
    enum { PAIR_NBYTES = 12, JOINED_NBYTES = 10 };
    const char *start = buffer_text(text);
    if (start[strspn(start, " \t\r\n")] != '{')
        return;
    size_t kept = 0;
    bool escaped = false;
    for (size_t at = 0; at < text->size;) {
        bool may_be_pair = !escaped && text->bytes[at] == '\\' && text->size - at >= PAIR_NBYTES;
        uint32_t high = may_be_pair ? read_escape(text->bytes + at) - 0xd800 : UINT32_MAX;
        uint32_t low = high < 0x400 ? read_escape(text->bytes + at + 6) - 0xdc00 : UINT32_MAX;
        if (low < 0x400) {
            snprintf((char *)text->bytes + kept, JOINED_NBYTES + 1, "\\U%08x", 0x10000 + (high << 10 | low));
            kept += JOINED_NBYTES;
            at += PAIR_NBYTES;
        } else {
            escaped = !escaped && text->bytes[at] == '\\';
            text->bytes[kept++] = text->bytes[at++];
        }
    }
    text->size = kept;
}

static bool decode(Source *source, Error *error) {
    Buffer *text = &source->text;
    if (text->failed)
        return fail_memory(error);
    if (text->size > MAX_SOURCE_NBYTES)
        return fail(error, ERROR_INPUT, "%s is over the limit of 64 MiB for a job file", source->path);
    if ((starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff")) &&
        !convert_from_utf16(source, error))
        return false;
    if (starts_with(text, "\xef\xbb\xbf")) {
        text->size -= 3;
        memmove(text->bytes, text->bytes + 3, text->size);
    }
    join_json_surrogates(text);
    return true;
}

bool source_read(Source *source, const char *path, Error *error) {
    enum { BLOCK_NBYTES = 1 << 16 };
    *source = (Source){.path = path};
    int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? -1 : BLOCK_NBYTES;
    while (got == BLOCK_NBYTES && source->text.size <= MAX_SOURCE_NBYTES) {
        void *block = buffer_extend(&source->text, BLOCK_NBYTES);
        if (!block)
            break;
        got = read_fully(file, block, BLOCK_NBYTES);
        source->text.size -= BLOCK_NBYTES - (size_t)MAX(got, 0);
    }
    close_quietly(&file);
    if (got >= 0)
        return decode(source, error);
    error_set_system(error, "cannot read the job file %s", path);
    error->kind = ERROR_INPUT;
    return false;
}

bool source_from_bytes(Source *source, const char *path, const void *bytes, size_t nbytes, Error *error) {
    *source = (Source){.path = path};
    buffer_append(&source->text, bytes, nbytes);
    return decode(source, error);
}

void source_free(Source *source) {
    buffer_free(&source->text);
}

/* LF, CRLF and a lone CR each end a line. */
static bool ends_line(const Buffer *text, size_t at) {
    return text->bytes[at] == '\n' ||
           (text->bytes[at] == '\r' && (at + 1 == text->size || text->bytes[at + 1] != '\n'));
}

const char *source_seek_line(const Source *source, LineCursor *cursor, uint32_t line, size_t *length) {
    const Buffer *text = &source->text;
    if (line <= cursor->lines_before)
        *cursor = (LineCursor){0};
    for (; cursor->lines_before + 1 < line && cursor->offset < text->size; cursor->offset++)
        cursor->lines_before += ends_line(text, cursor->offset);
    size_t start = cursor->offset;
    size_t end = start;
    while (end < text->size && text->bytes[end] != '\n' && text->bytes[end] != '\r')
        end++;
    *length = end - start;
    return *length ? (const char *)text->bytes + start : "";
}

const char *source_line(const Source *source, uint32_t line, size_t *length) {
    return source_seek_line(source, &(LineCursor){0}, line, length);
}

Position source_position(const Source *source, size_t offset) {
    Position at = {1, 1};
    for (size_t i = 0; i < MIN(offset, source->text.size); i++) {
        if (ends_line(&source->text, i))
            at = (Position){at.line + 1, 1};
        else if ((source->text.bytes[i] & 0xc0) != 0x80)
            at.column++;
    }
    return at;
}
