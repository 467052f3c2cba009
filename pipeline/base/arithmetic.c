#include "pipeline/base/arithmetic.h"

#include "pipeline/base/isa.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* the slow ways cannot be vectorised */
#endif

typedef bool Loop(size_t count, double *results, const double *a, const double *b, const double *c);

KERNEL_FN bool run_one_way(Arithmetic operation, bool quick, size_t count, double *results, const double *a,
                           const double *b, const double *c) {
    uint64_t faults = 0;
    INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        double result = arithmetic(operation, a[i], b[i], c[i], quick);
        faults |= bits_of_double(is_finite(result) ? 0.0 : 1.0);
        results[i] = is_finite(result) ? result : 0;
    }
    return !faults;
}

KERNEL_FN bool run(Arithmetic operation, size_t count, double *results, const double *a, const double *b,
                   const double *c) {
    uint64_t slow = 0;
    for (size_t i = 0; i < count; i++)
        slow |= bits_of_double(arithmetic_is_quick(operation, a[i], b[i]) ? 0.0 : 1.0);
    return slow ? run_one_way(operation, false, count, results, a, b, c)
                : run_one_way(operation, true, count, results, a, b, c);
}

#define DEFINE_LOOP(target, function, name)                                                                  \
    target static bool function(size_t count, double *results, const double *a, const double *b,             \
                                const double *c) {                                                           \
        return run(ARITHMETIC_##name, count, results, a, b, c);                                              \
    }
#define DEFINE_LOOPS(name)                                                                                   \
    DEFINE_LOOP(, portable_##name, name)                                                                     \
    DEFINE_LOOP(AVX2_FN, avx2_##name, name)                                                                  \
    DEFINE_LOOP(AVX512_FN, avx512_##name, name)
EACH_ARITHMETIC(DEFINE_LOOPS)

#define LIST_LOOPS(name) {portable_##name, avx2_##name, avx512_##name},
static const struct {
    Loop *portable, *avx2, *avx512;
} LOOPS[ARITHMETIC_COUNT] = {EACH_ARITHMETIC(LIST_LOOPS)};

bool arithmetic_run(Arithmetic operation, size_t count, double *results, const double *a, const double *b,
                    const double *c) {
    if (count >= 8 && isa_has_avx512())
        return LOOPS[operation].avx512(count, results, a, b, c);
    return (isa_has_avx2() ? LOOPS[operation].avx2 : LOOPS[operation].portable)(count, results, a, b, c);
}
