/* Jansson's allocator is the whole process's, so only the command replaces it. */
#pragma once

/* Makes json_memory_failed tell of Jansson's own allocations. Before any other use of Jansson; only the first
 * call counts. */
void json_watch_memory(void);
