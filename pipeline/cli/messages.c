#include "pipeline/cli/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void clear_bar(Messages *messages) {
    if (messages->shows_bar)
        fputs("\r\x1b[K", stderr);
    messages->shows_bar = false;
}

static void print_message(Messages *messages, Severity severity, const Error *message) {
    Buffer out = {0};
    put_message(&out, messages->source, severity, message, messages->colored);
    if (out.failed)
        fprintf(stderr, "render: %s: %s\n", SEVERITY_NAMES[severity], message->text);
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
