/* Brute force over DEFLATE's whole window, for the probe. */
#pragma once

#include "pipeline/codec/symbols.h"

/* The longest match of `bytes` within `reach` before them, and the nearest of those; 0 bytes if there is none
 * of three or more. */
Match find_longest_match(const uint8_t *bytes, uint32_t most_nbytes, uint32_t reach);
