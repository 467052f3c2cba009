#include "pipeline/cli/json_hook.h"

#include "pipeline/base/json_memory.h"

#include <jansson.h>
#include <stdlib.h>

static void *allocate(size_t nbytes) {
    void *block = malloc(nbytes);
    if (!block)
        json_note_failure();
    return block;
}

void json_watch_memory(void) {
    static bool watches;
    if (!watches)
        json_set_alloc_funcs(allocate, free);
    watches = true;
}
