#include "pipeline/base/trace.h"

#include "pipeline/base/buffer.h"
#include "pipeline/base/pool.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { GROUP_THREADS = 1, GROUP_STREAMS = 2, MAX_NAMED_TRACKS = 2048 };

struct Trace {
    pthread_mutex_t lock;
    FILE *file;
    const char *path;
    double origin;
    bool named[GROUP_STREAMS + 1][MAX_NAMED_TRACKS];
    Buffer quoted;
};

static double seconds_by(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_seconds(void) {
    return seconds_by(CLOCK_MONOTONIC);
}

double thread_seconds(void) {
    return seconds_by(CLOCK_THREAD_CPUTIME_ID);
}

double process_seconds(void) {
    return seconds_by(CLOCK_PROCESS_CPUTIME_ID);
}

Trace *trace_open(const char *path, Error *error) {
    Trace *trace = calloc(1, sizeof *trace);
    FILE *file = trace ? fopen(path, "we") : NULL;
    if (!file) {
        error_set_system(error, "cannot write the trace %s", path);
        free(trace);
        return NULL;
    }
    pthread_mutex_init(&trace->lock, NULL);
    trace->file = file;
    trace->path = path;
    trace->origin = clock_seconds();
    fputs("{\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"CPU threads\"}},\n"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":2,\"args\":{\"name\":\"CUDA streams\"}}",
          file);
    return trace;
}

bool trace_close(Trace *trace, Error *error) {
    if (!trace)
        return true;
    fputs("\n]}\n", trace->file);
    bool ok = !ferror(trace->file);
    ok = (fclose(trace->file) == 0 && ok) || fail_system(error, "cannot write the trace %s", trace->path);
    buffer_free(&trace->quoted);
    free(trace);
    return ok;
}

static void put_note(FILE *file, TraceNote note) {
    if (!note.has_items && !note.block[0])
        return;
    fputs(",\"args\":{", file);
    if (note.has_items && note.first_item == note.last_item)
        fprintf(file, "\"item\":%u", note.first_item);
    else if (note.has_items)
        fprintf(file, "\"first_item\":%u,\"last_item\":%u", note.first_item, note.last_item);
    if (note.block[0])
        fprintf(file, "%s\"block\":[%u,%u]", note.has_items ? "," : "", note.block[0], note.block[1]);
    if (note.grid[0])
        fprintf(file, ",\"grid\":[%u,%u]", note.grid[0], note.grid[1]);
    fputc('}', file);
}

static void put_span(Trace *trace, int group, int track, const char *name, TraceNote note, double start,
                     double end) {
    pthread_mutex_lock(&trace->lock);
    if (track < MAX_NAMED_TRACKS && !trace->named[group][track]) {
        trace->named[group][track] = true;
        fprintf(
            trace->file,
            ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":\"%s %d\"}}",
            group, group * 10000 + track, group == GROUP_THREADS ? "thread" : "stream", track);
    }
    buffer_clear(&trace->quoted);
    buffer_put_json_string(&trace->quoted, name);
    /* Both ends are rounded first, or a span that touches the next could cross it, which Perfetto refuses. */
    double start_ns = floor((start - trace->origin) * 1e9);
    double end_ns = floor((end - trace->origin) * 1e9);
    if (!trace->quoted.failed) {
        fprintf(trace->file, ",\n{\"ph\":\"X\",\"name\":%s,\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f",
                buffer_text(&trace->quoted), group, group * 10000 + track, start_ns / 1e3,
                (end_ns - start_ns) / 1e3);
        put_note(trace->file, note);
        fputc('}', trace->file);
    }
    pthread_mutex_unlock(&trace->lock);
}

double trace_now(const Trace *trace) {
    return trace ? clock_seconds() : 0;
}

double trace_span(Trace *trace, const char *name, double start) {
    return trace_noted_span(trace, name, (TraceNote){0}, start);
}

double trace_noted_span(Trace *trace, const char *name, TraceNote note, double start) {
    double now = trace_now(trace);
    if (trace)
        put_span(trace, GROUP_THREADS, pool_thread_number(), name, note, start, now);
    return now;
}

void trace_stream_span(Trace *trace, int stream, const char *name, TraceNote note, double start, double end) {
    if (trace)
        put_span(trace, GROUP_STREAMS, stream, name, note, start, end);
}
