#include "pipeline/base/json_memory.h"

#include <stdatomic.h>

static atomic_bool failed;

void json_note_failure(void) {
    failed = true;
}

bool json_memory_failed(void) {
    return failed;
}

const char *json_buffer_text(Buffer *buffer) {
    if (buffer->failed)
        failed = true;
    return buffer_text(buffer);
}
