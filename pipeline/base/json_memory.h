/* Jansson takes some failed allocations for bad syntax and passes over others, so we watch them ourselves. */
#pragma once

#include "pipeline/base/buffer.h"

void json_note_failure(void);
/* Once true, no result of Jansson's can be trusted. */
bool json_memory_failed(void);
/* The buffer's text, to hand to Jansson. A buffer that failed counts as a failure of Jansson's. */
const char *json_buffer_text(Buffer *buffer);
