/* Inside another program, the locale and the floating-point mode are that program's: strtod may want a
 * decimal comma, and tiny numbers may be flushed to zero. Each thread has its own of both, so ours can be set
 * apart. */
#pragma once

#include <fenv.h>
#include <locale.h>

typedef struct {
    locale_t locale;
    fenv_t floating_point;
} ThreadState;

/* Gives the calling thread C's defaults, and returns what it had. */
ThreadState thread_state_reset(void);
void thread_state_restore(const ThreadState *state);
/* The first call in a thread of ours. It also leaves signals to the program's threads. */
void thread_state_start(void);
