#include "tests/emulator/streams.h"

#include "tests/emulator/allocations.h"

#include <stdlib.h>

typedef struct Work {
    struct Work *next;
    WorkFunction *run;
    max_align_t payload[];
} Work;

struct CUstream_st {
    cudaStream_t older;
    Work *first, *last;
    uint64_t added, done;
};

static struct CUstream_st default_stream;
static cudaStream_t newest = &default_stream;

static void *zeroed(size_t nbytes) {
    void *bytes = calloc(1, nbytes);
    if (!bytes)
        abort();
    return bytes;
}

/* Null and CUDA's two named handles all stand for the default stream. */
static cudaStream_t resolve(cudaStream_t stream) {
    return (uintptr_t)stream <= 2 ? &default_stream : stream;
}

cudaStream_t stream_create(void) {
    cudaStream_t stream = zeroed(sizeof *stream);
    stream->older = newest;
    return newest = stream;
}

void *stream_add(cudaStream_t stream, WorkFunction *run, size_t payload_nbytes) {
    stream = resolve(stream);
    Work *work = zeroed(sizeof *work + payload_nbytes);
    work->run = run;
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->added++;
    return work->payload;
}

StreamPoint stream_end(cudaStream_t stream) {
    return (StreamPoint){resolve(stream), resolve(stream)->added};
}

static void advance(void *payload) {
    const StreamPoint *point = payload;
    for (cudaStream_t stream = point->stream; stream && stream->done < point->count; stream->done++) {
        Work *work = stream->first;
        work->run(work->payload);
        stream->first = work->next;
        free(work);
    }
}

void stream_add_wait(cudaStream_t stream, StreamPoint point) {
    *(StreamPoint *)stream_add(stream, advance, sizeof point) = point;
}

void run_up_to(StreamPoint point) {
    if (!point.stream || point.stream->done >= point.count)
        return;
    expose_device_memory(true);
    advance(&point);
    expose_device_memory(false);
}

void run_all_streams(void) {
    for (cudaStream_t stream = newest; stream; stream = stream->older)
        run_up_to(stream_end(stream));
}
