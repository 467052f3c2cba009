/* Commas that were meant as part of a number, as in [1,000, 2,000] or [0,5, 1,5]. */
#pragma once

#include "pipeline/base/error.h"

/* `text` is values with commas between them, spaced as they were typed. Returns the first comma that looks
 * like part of a number, or NULL. [640,480] and [0,128,255] do not. */
const char *find_comma_in_number(const char *text);
/* `at` is the comma's place. */
void warn_of_comma(const Reporter *reporter, Position at, const char *text, const char *comma);
