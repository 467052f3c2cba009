#include "pipeline/cli/monitor.h"

#include <semaphore.h>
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
    atomic_int signal_number;
    sem_t woken; /* ends the progress thread's sleep */
    atomic_bool run_ended, done;
    pthread_mutex_t end_lock; /* keeps the run's options alive while they are used to abandon it */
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

static struct timespec time_span(double seconds) {
    return (struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
}

static void *keep_informed(void *context) {
    Monitor *monitor = context;
    while (!monitor->run_ended && !monitor->signal_number) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        struct timespec until = time_span((double)now.tv_sec + (double)now.tv_nsec / 1e9 + TICK_SECONDS);
        if (sem_clockwait(&monitor->woken, CLOCK_MONOTONIC, &until) != 0)
            show_progress(monitor);
    }
    if (monitor->signal_number)
        messages_say(monitor->messages, "render: stopping; run the same command again to go on");
    return NULL;
}

/* Prints nothing, since a write to a pipe that nobody reads never returns. After a signal it ends the
 * process, unless the other threads do so first. */
static void *await_signal(void *context) {
    Monitor *monitor = context;
    int number = -1;
    while (number < 0 || (number == WAKE_SIGNAL && !monitor->done))
        number = sigwaitinfo(&monitor->signals, NULL);
    if (number == WAKE_SIGNAL)
        return NULL;
    pthread_mutex_lock(&monitor->end_lock);
    monitor->signal_number = number;
    if (!monitor->run_ended)
        monitor->status->cancelled = true;
    pthread_mutex_unlock(&monitor->end_lock);
    sem_post(&monitor->woken);
    struct timespec grace = time_span(GRACE_SECONDS);
    nanosleep(&grace, NULL);
    pthread_mutex_lock(&monitor->end_lock);
    if (monitor->run_ended)
        nanosleep(&grace, NULL); /* for the summary */
    else
        run_abandon(&monitor->loaded->options, monitor->status);
    _exit(EXIT_SIGNAL_BASE + number);
}

static void block_signals(sigset_t *signals, sigset_t *before) {
    struct sigaction hangup;
    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, WAKE_SIGNAL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, signals, before);
}

int run_monitored(Command *command, const LoadedJob *loaded, RunStatus *status) {
    static Monitor monitor; /* its signal thread may outlive this call */
    monitor = (Monitor){&command->messages,
                        loaded,
                        status,
                        .start = clock_seconds(),
                        .next_log = FIRST_LOG_SECONDS,
                        .end_lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&monitor.woken, 0, 0);
    sigset_t before;
    block_signals(&monitor.signals, &before);
    pthread_t watcher;
    pthread_t informer;
    bool watched = pthread_create(&watcher, NULL, await_signal, &monitor) == 0;
    if (!watched)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    bool informs = pthread_create(&informer, NULL, keep_informed, &monitor) == 0;
    bool ok = run_job(&loaded->sample, &loaded->selection, &loaded->options, status);
    pthread_mutex_lock(&monitor.end_lock);
    monitor.run_ended = true;
    pthread_mutex_unlock(&monitor.end_lock);
    sem_post(&monitor.woken);
    if (informs)
        pthread_join(informer, NULL);
    messages_clear_bar(&command->messages);
    if (monitor.signal_number) {
        pthread_detach(watcher);
        return EXIT_SIGNAL_BASE + monitor.signal_number;
    }
    if (watched) {
        monitor.done = true;
        pthread_kill(watcher, WAKE_SIGNAL);
        pthread_join(watcher, NULL);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    return ok ? EXIT_DONE : EXIT_FAILED;
}
