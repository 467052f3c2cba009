/* Brings a batch's finished bytes to the host through a ring of pinned windows, so that one is hashed and
 * written while the next are copied. Up to a limit, the ring grows to hold them all. */
#pragma once

#include "cuda/device.h"
#include "cuda/pinned.h"

enum { WINDOW_COUNT = 4 };

typedef struct {
    cudaStream_t stream;
    cudaEvent_t filled[WINDOW_COUNT];
    Memory ring;
    const uint8_t *source; /* on the device */
    size_t nbytes;         /* of this batch, or of the last one until download_begin */
    size_t guessed_nbytes;
    size_t windows_asked, windows_ready;
} Download;

/* Queues a copy of about as much as the last batch made, before this one's size is known. A copy asked for
 * afterwards waits its turn behind other queues' kernels, which takes as long as the batch did. */
bool download_guess(Download *download, const uint8_t *source, size_t room_nbytes, Error *error);
/* Call once the stream has drained. */
bool download_begin(Download *download, size_t nbytes, size_t most_ring_nbytes, Error *error);
/* Where the bytes stay once they are read; empty if the ring cannot hold them all. */
ByteRange download_lent(const Download *download);
/* Offsets rise from call to call, and may skip. */
bool download_read(Download *download, size_t offset, size_t nbytes, Writer out, Error *error);
/* Waits for copies that nobody read, so that the windows can be used again. */
bool download_end(Download *download, Error *error);
