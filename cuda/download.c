#include "cuda/download.h"

#define RING_NBYTES (WINDOW_COUNT * WINDOW_NBYTES)

bool download_guess(Download *download, const uint8_t *source, size_t room_nbytes, Error *error) {
    download->source = source;
    download->guessed_nbytes = MIN(download->nbytes + download->nbytes / 8, MIN(room_nbytes, RING_NBYTES));
    return !download->guessed_nbytes ||
           CUDA(cudaMemcpyAsync, download->windows, source, download->guessed_nbytes, cudaMemcpyDeviceToHost,
                download->stream);
}

void download_begin(Download *download, size_t nbytes) {
    download->nbytes = nbytes;
    download->windows_asked = download->windows_ready =
        nbytes <= download->guessed_nbytes ? WINDOW_COUNT : download->guessed_nbytes / WINDOW_NBYTES;
}

/* Waits for a window, with the next ones already on their way. */
static bool await_window(Download *download, size_t window, Error *error) {
    download->windows_asked = MAX(download->windows_asked, window);
    for (size_t next; (next = download->windows_asked) < window + WINDOW_COUNT &&
                      next * WINDOW_NBYTES < download->nbytes;) {
        size_t offset = download->windows_asked++ * WINDOW_NBYTES;
        if (!CUDA(cudaMemcpyAsync, download->windows + offset % RING_NBYTES, download->source + offset,
                  MIN(download->nbytes - offset, WINDOW_NBYTES), cudaMemcpyDeviceToHost, download->stream) ||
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
        size_t window = offset / WINDOW_NBYTES;
        size_t part = MIN(end, (window + 1) * WINDOW_NBYTES) - offset;
        if (!await_window(download, window, error) ||
            !writer_put(out, download->windows + offset % RING_NBYTES, part, error))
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
