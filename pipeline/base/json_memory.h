/* Jansson takes some failed allocations for bad syntax and passes over others, so we watch them ourselves. */
#pragma once

#include "pipeline/base/buffer.h"

/* Before any other use of Jansson. Only the first call counts. */
void json_watch_memory(void);
/* Once true, no result of Jansson's can be trusted. */
bool json_memory_failed(void);
/* The buffer's text, to hand to Jansson. A buffer that failed counts as a failure of Jansson's. */
const char *json_buffer_text(Buffer *buffer);
