#include "pipeline/cli/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_MESSAGES = 100, QUOTED_BEFORE = 80, QUOTED_AFTER = 60 };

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

static void clear_bar(Messages *messages) {
    if (messages->shows_bar)
        fputs("\r\x1b[K", stderr);
    messages->shows_bar = false;
}

static void print_message(Messages *messages, Severity severity, const Error *message) {
    static const char *const NAMES[] = {"note", "warning", "error"};
    static const char *const COLORS[] = {"\x1b[1m", "\x1b[1;33m", "\x1b[1;31m"};
    const Source *source = message->at.line ? messages->source : NULL;
    Buffer out = {0};
    if (source)
        buffer_printf(&out, "%s:%u:%u: ", strcmp(source->path, "-") == 0 ? "<stdin>" : source->path,
                      message->at.line, message->at.column);
    else
        buffer_puts(&out, "render: ");
    buffer_printf(&out, "%s%s:%s ", messages->colored ? COLORS[severity] : "", NAMES[severity],
                  messages->colored ? "\x1b[0m" : "");
    put_printable(&out, message->text, strlen(message->text));
    buffer_putc(&out, '\n');
    if (source)
        quote_line(&out, source, message->at);
    if (out.failed)
        fprintf(stderr, "render: %s: %s\n", NAMES[severity], message->text);
    else
        fputs(buffer_text(&out), stderr);
    buffer_free(&out);
}

static void receive(void *context, Severity severity, const Error *message) {
    Messages *messages = context;
    pthread_mutex_lock(&messages->lock);
    clear_bar(messages);
    bool first_error = severity == SEVERITY_ERROR && messages->first_error.kind == ERROR_NONE;
    if (first_error)
        messages->first_error = *message;
    messages->had_system_error |= severity == SEVERITY_ERROR && message->kind != ERROR_INPUT;
    if (messages->count < MAX_MESSAGES || first_error)
        print_message(messages, severity, message);
    else if (messages->count == MAX_MESSAGES)
        fprintf(stderr, "render: note: messages after the first %d are left out\n", MAX_MESSAGES);
    messages->count += messages->count <= MAX_MESSAGES;
    pthread_mutex_unlock(&messages->lock);
}

Reporter messages_start(Messages *messages) {
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    *messages =
        (Messages){.lock = PTHREAD_MUTEX_INITIALIZER,
                   .on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
    messages->colored = messages->on_terminal && !(no_color && *no_color);
    return (Reporter){receive, messages};
}

void messages_say(Messages *messages, const char *format, ...) {
    Error line;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&line, ERROR_NONE, NOWHERE, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&messages->lock);
    clear_bar(messages);
    if (!messages->quiet)
        fprintf(stderr, "%s\n", line.text);
    pthread_mutex_unlock(&messages->lock);
}

void messages_clear_bar(Messages *messages) {
    pthread_mutex_lock(&messages->lock);
    clear_bar(messages);
    pthread_mutex_unlock(&messages->lock);
}

void messages_show_bar(Messages *messages, const char *bar) {
    pthread_mutex_lock(&messages->lock);
    fprintf(stderr, "\r%s\x1b[K", bar);
    messages->shows_bar = true;
    pthread_mutex_unlock(&messages->lock);
}

CountText count_text(uint64_t count, const char *noun) {
    char digits[24];
    int digit_count = snprintf(digits, sizeof digits, "%" PRIu64, count);
    CountText result;
    size_t length = 0;
    for (int i = 0; i < digit_count; i++) {
        if (i && (digit_count - i) % 3 == 0)
            result.text[length++] = ',';
        result.text[length++] = digits[i];
    }
    snprintf(result.text + length, sizeof result.text - length, "%s%s%s", *noun ? " " : "", noun,
             *noun && count != 1 ? "s" : "");
    return result;
}

CountText duration_text(double seconds) {
    CountText result;
    uint64_t whole = (uint64_t)MIN(seconds, 1e15);
    if (seconds < 60)
        snprintf(result.text, sizeof result.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (seconds < 3600)
        snprintf(result.text, sizeof result.text, "%" PRIu64 " min %" PRIu64 " s", whole / 60, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%" PRIu64 " h %" PRIu64 " min", whole / 3600,
                 whole / 60 % 60);
    return result;
}
