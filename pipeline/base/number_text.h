/* A double as text that reads back as the same double, in any locale. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_NBYTES = 32 };

/* Writes the first of "%.15g", "%.16g" and "%.17g" that reads back, with no terminator. Returns its length.
 */
size_t number_text(double value, char *text);

#ifdef __cplusplus
}
#endif
