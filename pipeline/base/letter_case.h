#pragma once

#include "pipeline/base/portable.h"

/* A well-mixed number, the same for UTF-8 texts that differ only in letter case. */
uint64_t caseless_key(const char *text);
