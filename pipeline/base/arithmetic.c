#include "pipeline/base/arithmetic.h"

#include "pipeline/base/isa.h"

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

/* Each step of a series waits for the one before, so several vectors take each step together. */
enum { GROUP = 32 };

KERNEL_FN void run_sine_group(double quarter_turns, double *results, const double *degrees) {
    double rests[GROUP];
    double cosines[GROUP];
    double negatives[GROUP];
    double sums[GROUP];
    for (int i = 0; i < GROUP; i++) {
        Octant octant = octant_of(degrees[i], quarter_turns, true);
        rests[i] = octant.rest;
        cosines[i] = octant.is_cosine;
        negatives[i] = octant.is_negative;
        sums[i] = 1;
    }
#define STEP(n)                                                                                              \
    for (int i = 0; i < GROUP; i++)                                                                          \
        sums[i] = sine_step(sums[i], rests[i], SINE_FACTOR(cosines[i] != 0, n));
    EACH_SINE_TERM(STEP)
#undef STEP
    for (int i = 0; i < GROUP; i++)
        results[i] = sine_finish(sums[i], rests[i], cosines[i] != 0, negatives[i] != 0);
}

KERNEL_FN void run_angle_group(double *results, const double *y, const double *x) {
    double starts[GROUP];
    double rests[GROUP];
    for (int i = 0; i < GROUP; i++) {
        Bearing bearing = bearing_of(y[i], x[i]);
        starts[i] = bearing.start;
        rests[i] = bearing.rise / bearing.run;
    }
    for (int i = 0; i < GROUP; i++)
        rests[i] = small_angle(rests[i]);
    INDEPENDENT
    for (int i = 0; i < GROUP; i++)
        results[i] = mirrored_back(starts[i] + rests[i], y[i], x[i]);
}

KERNEL_FN bool run(Arithmetic operation, size_t count, double *results, const double *a, const double *b,
                   const double *c) {
    uint64_t slow = 0;
    for (size_t i = 0; i < count; i++)
        slow |= bits_of_double(arithmetic_is_quick(operation, a[i], b[i]) ? 0.0 : 1.0);
    if (slow)
        return run_one_way(operation, false, count, results, a, b, c);
    size_t done = 0;
    for (; (operation == ARITHMETIC_SIN || operation == ARITHMETIC_COS) && done + GROUP <= count;
         done += GROUP)
        run_sine_group(operation == ARITHMETIC_COS, results + done, a + done);
    for (; operation == ARITHMETIC_ATAN2 && done + GROUP <= count; done += GROUP)
        run_angle_group(results + done, a + done, b + done);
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
