#include "pipeline/base/isa.h"

#include <stdlib.h>
#include <string.h>

static bool use_avx2;

void isa_allow_avx2(bool allowed) {
#ifdef __x86_64__
    __builtin_cpu_init();
    use_avx2 = allowed && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    (void)allowed;
#endif
}

__attribute__((constructor)) static void detect(void) {
    const char *choice = getenv("RENDER_ISA");
    isa_allow_avx2(!choice || strcmp(choice, "portable") != 0);
}

bool isa_has_avx2(void) {
    return use_avx2;
}
