#include "pipeline/base/thread_state.h"

#include "pipeline/base/portable.h"

#include <pthread.h>
#include <signal.h>

static locale_t c_locale;

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

ThreadState thread_state_reset(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    ThreadState state = {.locale = uselocale(c_locale)};
    fegetenv(&state.floating_point);
    fesetenv(FE_DFL_ENV);
    return state;
}

void thread_state_restore(const ThreadState *state) {
    fesetenv(&state->floating_point);
    uselocale(state->locale);
}

void thread_state_start(void) {
    /* These are raised by the thread itself, for debuggers and profilers to see. */
    static const int OWN_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(OWN_SIGNALS); i++)
        sigdelset(&blocked, OWN_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    (void)thread_state_reset();
}
