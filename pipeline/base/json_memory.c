#include "pipeline/base/json_memory.h"

#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool failed;

static void *allocate(size_t nbytes) {
    void *block = malloc(nbytes);
    if (!block)
        failed = true;
    return block;
}

void json_watch_memory(void) {
    static bool watches;
    if (!watches)
        json_set_alloc_funcs(allocate, free);
    watches = true;
}

bool json_memory_failed(void) {
    return failed;
}

const char *json_buffer_text(Buffer *buffer) {
    if (buffer->failed)
        failed = true;
    return buffer_text(buffer);
}
