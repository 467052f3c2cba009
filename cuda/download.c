#include "cuda/download.h"

#define STREAMING_RING_NBYTES MIB(4)

static size_t window_nbytes(const Download *download) {
    return download->ring.capacity / WINDOW_COUNT;
}

bool download_guess(Download *download, const uint8_t *source, size_t room_nbytes, Error *error) {
    download->source = source;
    download->guessed_nbytes =
        MIN(download->nbytes + download->nbytes / 8, MIN(room_nbytes, download->ring.capacity));
    return !download->guessed_nbytes ||
           CUDA(cudaMemcpyAsync, download->ring.bytes, source, download->guessed_nbytes,
                cudaMemcpyDeviceToHost, download->stream);
}

bool download_begin(Download *download, size_t nbytes, size_t most_ring_nbytes, Error *error) {
    bool keeps_all = nbytes <= most_ring_nbytes;
    size_t wanted = keeps_all ? nbytes : MIN(nbytes, STREAMING_RING_NBYTES);
    size_t spare = keeps_all ? MIN(nbytes / 4, most_ring_nbytes - nbytes) : 0;
    download->nbytes = nbytes;
    download->guessed_nbytes = wanted > download->ring.capacity ? 0 : download->guessed_nbytes;
    if (!pinned_grow(&download->ring, wanted, spare, error))
        return false;
    download->windows_asked = download->windows_ready =
        nbytes <= download->guessed_nbytes ? WINDOW_COUNT
                                           : download->guessed_nbytes / window_nbytes(download);
    return true;
}

ByteRange download_lent(const Download *download) {
    return (ByteRange){download->ring.bytes,
                       download->nbytes <= download->ring.capacity ? download->nbytes : 0};
}

/* Waits for a window, with the next ones already on their way. */
static bool await_window(Download *download, size_t window, Error *error) {
    download->windows_asked = MAX(download->windows_asked, window);
    for (size_t next; (next = download->windows_asked) < window + WINDOW_COUNT &&
                      next * window_nbytes(download) < download->nbytes;) {
        size_t offset = download->windows_asked++ * window_nbytes(download);
        if (!CUDA(cudaMemcpyAsync, download->ring.bytes + offset % download->ring.capacity,
                  download->source + offset, MIN(download->nbytes - offset, window_nbytes(download)),
                  cudaMemcpyDeviceToHost, download->stream) ||
            !CUDA(cudaEventRecord, download->filled[next % WINDOW_COUNT], download->stream))
            return false;
    }
    if (window < download->windows_ready)
        return true;
    download->windows_ready = window + 1;
    return CUDA(cudaEventSynchronize, download->filled[window % WINDOW_COUNT]);
}

bool download_read(Download *download, size_t offset, size_t nbytes, Writer out, Error *error) {
    for (size_t end = offset + nbytes; offset < end;) {
        size_t window = offset / window_nbytes(download);
        size_t part = MIN(end, (window + 1) * window_nbytes(download)) - offset;
        if (!await_window(download, window, error) ||
            !writer_put(out, download->ring.bytes + offset % download->ring.capacity, part, error))
            return false;
        offset += part;
    }
    return true;
}

bool download_end(Download *download, Error *error) {
    bool copy_pending = download->windows_asked > download->windows_ready;
    download->windows_asked = download->windows_ready = 0;
    return !copy_pending || CUDA(cudaStreamSynchronize, download->stream);
}
