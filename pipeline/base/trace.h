/* A timeline in the Trace Event format, which Perfetto opens. Every call takes a NULL trace and does nothing.
 */
#pragma once

#include "pipeline/base/error.h"

typedef struct Trace Trace;

/* What a span worked on. A block or grid of zeros is left out. */
typedef struct {
    bool has_items;
    uint32_t first_item, last_item;
    uint32_t block[2], grid[2];
} TraceNote;

double clock_seconds(void);
/* The processor time that the calling thread, or all, have used. */
double thread_seconds(void);
double process_seconds(void);

Trace *trace_open(const char *path, Error *error);
bool trace_close(Trace *trace, Error *error);

/* A span on the calling thread's track, from `start` until now. Returns now, to start the next. */
double trace_span(Trace *trace, const char *name, double start);
double trace_noted_span(Trace *trace, const char *name, TraceNote note, double start);
double trace_now(const Trace *trace);
void trace_stream_span(Trace *trace, int stream, const char *name, TraceNote note, double start, double end);
