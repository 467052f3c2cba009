#include "pipeline/expr/draws.h"

#include "pipeline/base/isa.h"
#include "pipeline/base/philox.h"

KERNEL_FN void fill(const Scope *scope, uint64_t site, DrawBits *restrict bits, uint32_t length) {
    uint32_t index = scope->index;
    uint32_t first_repetition = scope->first_repetition;
    uint64_t seed = scope->seed;
    for (uint32_t row = 0; row < length; row++) {
        PhiloxWords counter = {index, first_repetition + row, (uint32_t)site, (uint32_t)(site >> 32)};
        PhiloxWords words = philox(counter, seed);
        bits->first[row] = (uint64_t)words.b << 32 | words.a;
        bits->second[row] = (uint64_t)words.d << 32 | words.c;
    }
}

AVX2_FN static void fill_avx2(const Scope *scope, uint64_t site, DrawBits *bits) {
    fill(scope, site, bits, (uint32_t)round_up(scope->length, 8));
}

void draw_bits(const Scope *scope, uint64_t site, DrawBits *bits) {
    if (scope->length > 2 && isa_has_avx2())
        fill_avx2(scope, site, bits);
    else
        fill(scope, site, bits, scope->length);
}
