#include "pipeline/base/isa.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

static Isa in_use;
static bool uses_sha;

static Isa best_supported(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return ISA_PORTABLE;
    bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("gfni");
    return wide ? ISA_AVX512 : ISA_AVX2;
#else
    return ISA_PORTABLE;
#endif
}

static bool supports_sha(void) {
#ifdef __x86_64__
    unsigned words[4];
    return __get_cpuid_count(7, 0, words, words + 1, words + 2, words + 3) && words[1] & bit_SHA;
#else
    return false;
#endif
}

void isa_limit(Isa most) {
    Isa best = best_supported();
    uses_sha = most == ISA_AVX512 && supports_sha();
    in_use = best < most ? best : most;
}

__attribute__((constructor)) static void detect(void) {
    const char *choice = getenv("RENDER_ISA");
    if (choice && strcmp(choice, "portable") == 0)
        isa_limit(ISA_PORTABLE);
    else
        isa_limit(choice && strcmp(choice, "avx2") == 0 ? ISA_AVX2 : ISA_AVX512);
}

bool isa_has_avx2(void) {
    return in_use >= ISA_AVX2;
}

bool isa_has_avx512(void) {
    return in_use >= ISA_AVX512;
}

bool isa_has_sha(void) {
    return uses_sha;
}

const char *isa_name(void) {
    static const char *const NAMES[] = {"portable", "AVX2", "AVX-512"};
    return NAMES[in_use];
}
