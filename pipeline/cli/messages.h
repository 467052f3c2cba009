/* Standard error: faults with their line and a caret, notes, and the progress line. */
#pragma once

#include "pipeline/document/message.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    const Source *source; /* that positions refer to */
    bool quiet, on_terminal, colored, shows_bar;
    bool had_system_error;
    unsigned count;
    Error first_error;
} Messages;

Reporter messages_start(Messages *messages);
/* A line that --quiet leaves out. */
void messages_say(Messages *messages, const char *format, ...) PRINTF_LIKE(2);
/* Replaces the progress bar; any other message clears it first. */
void messages_show_bar(Messages *messages, const char *bar);
void messages_clear_bar(Messages *messages);

/* For people: 1,234 files. */
typedef struct {
    char text[64];
} CountText;

CountText count_text(uint64_t count, const char *noun);
CountText duration_text(double seconds);
