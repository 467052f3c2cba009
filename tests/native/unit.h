/* cmocka, after the headers that it expects. */
#pragma once

#include "tests/native/support.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

/* Ours and cmocka's share this name; a test wants cmocka's. */
#undef fail
#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
