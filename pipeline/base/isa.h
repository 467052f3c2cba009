/* Picks vector instructions at run time. A hot function is one inlined body, called from a plain wrapper and
 * from an AVX2_FN or AVX512_FN one. */
#pragma once

#include <stdbool.h>

#ifdef __x86_64__
#define AVX2_FEATURES "avx2,bmi,bmi2,lzcnt,popcnt"
/* That of Ice Lake, Zen 4 and later, which do not slow down for wide vectors. */
#define AVX512_FEATURES                                                                                      \
    AVX2_FEATURES ",avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx512vnni,gfni"
#define AVX2_FN __attribute__((target(AVX2_FEATURES)))
#define AVX512_FN __attribute__((target(AVX512_FEATURES)))
#else
#define AVX2_FN
#define AVX512_FN
#endif

/* Keeps GCC from unrolling a short loop before it has seen that it is one vector operation. */
#ifdef __clang__
#define LANE_LOOP
#else
#define LANE_LOOP _Pragma("GCC unroll 1")
#endif

/* Defines the void function NAME, which runs the best of three builds of the inlined NAME_body. */
#define ISA_CLONES(name, parameters, arguments)                                                              \
    AVX512_FN static void name##_avx512 parameters {                                                         \
        name##_body arguments;                                                                               \
    }                                                                                                        \
    AVX2_FN static void name##_avx2 parameters {                                                             \
        name##_body arguments;                                                                               \
    }                                                                                                        \
    __attribute__((noinline)) static void name##_portable parameters {                                       \
        name##_body arguments;                                                                               \
    }                                                                                                        \
    static void name parameters {                                                                            \
        if (isa_has_avx512())                                                                                \
            name##_avx512 arguments;                                                                         \
        else if (isa_has_avx2())                                                                             \
            name##_avx2 arguments;                                                                           \
        else                                                                                                 \
            name##_portable arguments;                                                                       \
    }

/* Each includes those before it. */
typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512 } Isa;

/* RENDER_ISA=portable turns both off, and RENDER_ISA=avx2 the second. */
bool isa_has_avx2(void);
bool isa_has_avx512(void);
/* libcrypto uses them regardless. Under a limit we plan as if it had none. */
bool isa_has_sha(void);
const char *isa_name(void);
/* For tests that compare the paths in one process. */
void isa_limit(Isa most);
