/* Picks AVX2 at run time. A hot function is one inlined body, called from a plain and an AVX2_FN wrapper. */
#pragma once

#include <stdbool.h>

#ifdef __x86_64__
#define AVX2_FN __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#else
#define AVX2_FN
#endif

/* False also when RENDER_ISA=portable. */
bool isa_has_avx2(void);
/* For tests that compare the two paths in one process. */
void isa_allow_avx2(bool allowed);
