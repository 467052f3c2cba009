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
        results[i] = finite_or_zero(result);
    }
    return !faults;
}

/* Each step of a sine waits for the one before, so several vectors take each step together. */
enum { SINE_GROUP = 32 };

KERNEL_FN void run_sine_group(double quarter_turns, double *results, const double *degrees) {
    double rests[SINE_GROUP];
    double cosines[SINE_GROUP];
    double negatives[SINE_GROUP];
    double sums[SINE_GROUP];
    for (int i = 0; i < SINE_GROUP; i++) {
        Octant octant = octant_of(degrees[i], quarter_turns, true);
        rests[i] = octant.rest;
        cosines[i] = octant.is_cosine;
        negatives[i] = octant.is_negative;
        sums[i] = 1;
    }
    UNROLL
    for (int n = SINE_FIRST_TERM; n > 0; n -= 2)
        for (int i = 0; i < SINE_GROUP; i++)
            sums[i] = sine_step(sums[i], rests[i], cosines[i], n);
    for (int i = 0; i < SINE_GROUP; i++)
        results[i] = sine_finish(sums[i], (Octant){rests[i], cosines[i], negatives[i]});
}

KERNEL_FN bool run(Arithmetic operation, size_t count, double *results, const double *a, const double *b,
                   const double *c) {
    uint64_t slow = 0;
    for (size_t i = 0; i < count; i++)
        slow |= bits_of_double(arithmetic_is_quick(operation, a[i], b[i]) ? 0.0 : 1.0);
    if (slow)
        return run_one_way(operation, false, count, results, a, b, c);
    size_t done = 0;
    for (; (operation == ARITHMETIC_SIN || operation == ARITHMETIC_COS) && done + SINE_GROUP <= count;
         done += SINE_GROUP)
        run_sine_group(operation == ARITHMETIC_COS, results + done, a + done);
    return run_one_way(operation, true, count - done, results + done, a + done, b + done, c + done);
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
