#include "pipeline/document/message.h"

enum { QUOTED_BEFORE = 80, QUOTED_AFTER = 60 };

const char *const SEVERITY_NAMES[] = {"note", "warning", "error"};

static bool starts_letter(char byte) {
    return ((uint8_t)byte & 0xc0) != 0x80;
}

void put_printable(Buffer *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        buffer_putc(out,
                    (char)(((uint8_t)text[i] < ' ' && text[i] != '\t') || text[i] == 0x7f ? '?' : text[i]));
}

/* A long line is cut to the part around the caret. */
static void quote_line(Buffer *out, const Source *source, Position at) {
    size_t length = 0;
    const char *line = source_line(source, at.line, &length);
    size_t caret = 0;
    for (uint32_t column = 1; caret < length && (column < at.column || !starts_letter(line[caret])); caret++)
        column += starts_letter(line[caret]);
    size_t start = caret > QUOTED_BEFORE ? caret - QUOTED_BEFORE : 0;
    size_t end = MIN(caret + QUOTED_AFTER + (QUOTED_BEFORE - (caret - start)), length);
    while (start < caret && !starts_letter(line[start]))
        start++;
    while (end < length && end > caret && !starts_letter(line[end]))
        end--;
    if (!length)
        return;
    buffer_puts(out, start ? "  ..." : "  ");
    put_printable(out, line + start, end - start);
    buffer_puts(out, end < length ? "...\n" : "\n");
    buffer_puts(out, start ? "     " : "  ");
    for (size_t i = start; i < caret; i++) {
        uint8_t byte = (uint8_t)line[i];
        if (starts_letter(line[i]))
            buffer_putc(out, byte == '\t' ? '\t' : ' ');
        if (byte >= 0xe3 && byte <= 0xed)
            buffer_putc(out, ' '); /* East Asian letters take two cells */
    }
    buffer_puts(out, "^\n");
}

void put_message(Buffer *out, const Source *source, Severity severity, const Error *message, bool colored) {
    static const char *const COLORS[] = {"\x1b[1m", "\x1b[1;33m", "\x1b[1;31m"};
    bool has_place = source && message->at.line;
    if (has_place)
        buffer_printf(out, "%s:%u:%u: ", strcmp(source->path, "-") == 0 ? "<stdin>" : source->path,
                      message->at.line, message->at.column);
    else
        buffer_puts(out, "render: ");
    buffer_printf(out, "%s%s:%s ", colored ? COLORS[severity] : "", SEVERITY_NAMES[severity],
                  colored ? "\x1b[0m" : "");
    put_printable(out, message->text, strlen(message->text));
    buffer_putc(out, '\n');
    if (has_place)
        quote_line(out, source, message->at);
}
