/* Binomial limits, against tails summed with MPFR. */
#include <stdint.h>

#include <math.h>
#include <mpfr.h>

#include "analysis/binomial.h"
#include "base/array.h"
#include "support/test.h"

enum {
    BITS = 128
};

/* Adds sign * log(x!) to `sum`. */
static void add_log_factorial(mpfr_t sum, uint64_t x, long sign)
{
    MPFR_DECL_INIT(term, BITS);
    mpfr_set_ui(term, x + 1, MPFR_RNDN);
    mpfr_lngamma(term, term, MPFR_RNDN);
    mpfr_mul_si(term, term, sign, MPFR_RNDN);
    mpfr_add(sum, sum, term, MPFR_RNDN);
}

/* The probability of at least k hits in n, or with `mirror` of at least k misses. */
static double exact_tail(uint64_t k, uint64_t n, double probability, bool mirror)
{
    MPFR_DECL_INIT(p, BITS);
    MPFR_DECL_INIT(q, BITS);
    MPFR_DECL_INIT(term, BITS);
    MPFR_DECL_INIT(sum, BITS);
    mpfr_set_d(mirror ? q : p, probability, MPFR_RNDN);
    mpfr_ui_sub(mirror ? p : q, 1, mirror ? q : p, MPFR_RNDN);
    mpfr_log(term, p, MPFR_RNDN);
    mpfr_mul_ui(term, term, k, MPFR_RNDN);
    mpfr_log(sum, q, MPFR_RNDN);
    mpfr_mul_ui(sum, sum, n - k, MPFR_RNDN);
    mpfr_add(term, term, sum, MPFR_RNDN);
    add_log_factorial(term, n, 1);
    add_log_factorial(term, k, -1);
    add_log_factorial(term, n - k, -1);
    mpfr_exp(term, term, MPFR_RNDN);
    mpfr_div(p, p, q, MPFR_RNDN);
    mpfr_set(sum, term, MPFR_RNDN);
    for (uint64_t i = k; i < n && mpfr_get_exp(term) > mpfr_get_exp(sum) - 70; i++) {
        mpfr_mul(term, term, p, MPFR_RNDN);
        mpfr_mul_ui(term, term, n - i, MPFR_RNDN);
        mpfr_div_ui(term, term, i + 1, MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
    }
    return mpfr_get_d(sum, MPFR_RNDN);
}

static void check_limits(uint64_t k, uint64_t n, double confidence)
{
    const interval limits = binomial_limits(k, n, confidence);
    const double risk = 0.5 * (1.0 - confidence);
    const double inward = 1e-8;
    const bool low =
        k == 0 ? limits.lo == 0.0
               : exact_tail(k, n, limits.lo, false) <= risk &&
                     exact_tail(k, n, fmin(limits.lo * (1.0 + inward), 1.0 - 1e-16), false) > risk;
    const bool high = k == n
                          ? limits.hi == 1.0
                          : (limits.hi == 1.0 || exact_tail(n - k, n, limits.hi, true) <= risk) &&
                                exact_tail(n - k, n, limits.hi * (1.0 - inward), true) > risk;
    CHECK(low && high, "%.0f of %.0f at %g gave [%.17g, %.17g]", (double)k, (double)n, confidence,
          limits.lo, limits.hi);
}

TEST(binomial, limits_are_sound_and_tight)
{
    static const uint64_t cases[][2] = {{0, 1},
                                        {1, 1},
                                        {5000, 10000},
                                        {10, 100000},
                                        {1, 1000000},
                                        {0, 10000000},
                                        {5000000, 10000000},
                                        {0, 1000000000},
                                        {3, 1000000000},
                                        {300000000, 1000000000},
                                        {999999999, 1000000000},
                                        {1000000000, 1000000000},
                                        {12345, 100000000000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_limits(cases[i][0], cases[i][1], 0.95);
    }
    test_random random = {9};
    for (int i = 0; i < 300; i++) {
        const uint64_t n = (uint64_t)exp(test_uniform(&random, 0.0, 11.0));
        check_limits(test_below(&random, n + 1), n, 1.0 - exp(test_uniform(&random, -27.0, -0.7)));
    }
    mpfr_free_cache();
}

TEST(binomial, no_trials_say_nothing)
{
    const interval limits = binomial_limits(0, 0, 0.95);
    CU_ASSERT(limits.lo == 0.0 && limits.hi == 1.0);
}
