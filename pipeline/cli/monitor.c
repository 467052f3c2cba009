#include "pipeline/cli/monitor.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TICK_SECONDS 0.1
#define BAR_DELAY_SECONDS 0.4
#define FIRST_LOG_SECONDS 5.0
#define LONGEST_LOG_GAP_SECONDS 300.0
/* How long a run gets to wind down after a signal. The journal makes leaving earlier safe. */
#define GRACE_SECONDS 0.4
#define WAKE_SIGNAL SIGURG

typedef struct {
    Messages *messages;
    const LoadedJob *loaded;
    RunStatus *status;
    sigset_t signals;
    double start, next_log;
    int signal_number;
    atomic_bool done;
} Monitor;

static void show_bar(Messages *messages, double fraction, const char *text) {
    enum { BAR_LENGTH = 24 };
    struct winsize window = {0};
    int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    int length = CLAMP(width - (int)strlen(text) - 4, 0, BAR_LENGTH);
    int filled = (int)(fraction * length);
    char line[320];
    snprintf(line, MIN(sizeof line, (size_t)width), "[%.*s%*s] %s", filled, "########################",
             length - filled, "", text);
    messages_show_bar(messages, line);
}

static void show_progress(Monitor *monitor) {
    double elapsed = clock_seconds() - monitor->start;
    Messages *messages = monitor->messages;
    if (messages->quiet || elapsed < (messages->on_terminal ? BAR_DELAY_SECONDS : monitor->next_log))
        return;
    uint64_t total = monitor->loaded->selection.item_count;
    double done = (double)monitor->status->progress / PROGRESS_PER_ITEM;
    double fraction = MIN(done / (double)MAX(total, 1), 1);
    char text[280];
    snprintf(text, sizeof text, "%.0f%%, %s of %s, %.*f/s, %s left", floor(100 * fraction),
             count_text((uint64_t)done, "").text, count_text(total, "item").text, done < 10 * elapsed ? 2 : 0,
             done / elapsed, fraction > 0 ? duration_text(elapsed * (1 - fraction) / fraction).text : "?");
    if (messages->on_terminal)
        show_bar(messages, fraction, text);
    else
        messages_say(messages, "render: %s", text);
    monitor->next_log = elapsed + MIN(elapsed, LONGEST_LOG_GAP_SECONDS);
}

static void *watch(void *context) {
    Monitor *monitor = context;
    double deadline = HUGE_VAL;
    while (!monitor->done) {
        int number = sigtimedwait(&monitor->signals, NULL, &(struct timespec){0, (long)(TICK_SECONDS * 1e9)});
        if (number > 0 && number != WAKE_SIGNAL && !monitor->signal_number) {
            monitor->signal_number = number;
            monitor->status->cancelled = true;
            deadline = clock_seconds() + GRACE_SECONDS;
            messages_say(monitor->messages, "render: stopping; run the same command again to go on");
        }
        if (clock_seconds() > deadline) {
            run_abandon(&monitor->loaded->options, monitor->status);
            _exit(EXIT_SIGNAL_BASE + monitor->signal_number);
        }
        if (!monitor->signal_number && !monitor->done)
            show_progress(monitor);
    }
    return NULL;
}

int run_monitored(Command *command, const LoadedJob *loaded, RunStatus *status) {
    Monitor monitor = {&command->messages, loaded, status, .start = clock_seconds(),
                       .next_log = FIRST_LOG_SECONDS};
    struct sigaction hangup;
    sigset_t before;
    sigemptyset(&monitor.signals);
    sigaddset(&monitor.signals, SIGINT);
    sigaddset(&monitor.signals, SIGTERM);
    sigaddset(&monitor.signals, WAKE_SIGNAL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&monitor.signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &monitor.signals, &before);
    pthread_t watcher;
    bool watched = pthread_create(&watcher, NULL, watch, &monitor) == 0;
    if (!watched)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    bool ok = run_job(&loaded->sample, &loaded->selection, &loaded->options, status);
    if (watched) {
        monitor.done = true;
        pthread_kill(watcher, WAKE_SIGNAL);
        pthread_join(watcher, NULL);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    messages_clear_bar(&command->messages);
    if (monitor.signal_number)
        return EXIT_SIGNAL_BASE + monitor.signal_number;
    return ok ? EXIT_DONE : EXIT_FAILED;
}
