/* Expectations against every vertex of their set of distributions, in long double. */
#include "markov/expect.h"
#include "support/test.h"

enum {
    MOST = 5
};

static double random_value(test_random *random)
{
    const double x = test_uniform(random, 0.0, 1.0);
    const double choices[] = {0.0, 1.0, x, x, x * 1e-12};
    return choices[test_below(random, 5)];
}

/* At a vertex, all probabilities but one are at an end. */
static long double extreme(const double *value, const interval *p, size_t count, int sign)
{
    long double best = -2.0L;
    for (size_t loose = 0; loose < count; loose++) {
        for (unsigned ends = 0; ends < 1U << count; ends++) {
            long double rest = 1.0L;
            long double sum = 0.0L;
            for (size_t i = 0; i < count; i++) {
                const long double chosen = i == loose ? 0.0 : (ends >> i & 1U) ? p[i].hi : p[i].lo;
                rest -= chosen;
                sum += chosen * value[i];
            }
            if (rest >= p[loose].lo && rest <= p[loose].hi) {
                best = fmaxl(best, sign * (sum + rest * value[loose]));
            }
        }
    }
    return sign * best;
}

static void check_enclosure(interval found, long double least, long double most)
{
    CHECK(found.lo <= least * (1.0L + 1e-18L) && most * (1.0L - 1e-18L) <= found.hi,
          "[%a, %a] misses [%La, %La]", found.lo, found.hi, least, most);
    CHECK(found.lo >= least * (1.0L - 1e-13L) && found.hi <= most * (1.0L + 1e-13L),
          "[%a, %a] is loose around [%La, %La]", found.lo, found.hi, least, most);
}

TEST(expect, intervals_meet_the_extreme_distributions)
{
    test_random random = {11};
    for (int trial = 0; trial < 3000; trial++) {
        const size_t count = 1 + test_below(&random, MOST);
        double value[MOST];
        interval values[MOST];
        interval p[MOST];
        double rest = 1.0;
        for (size_t i = 0; i < count; i++) {
            /* Multiples of 1/1024, so that the reference's sums are exact. */
            const double share =
                i + 1 < count ? floor(rest * test_uniform(&random, 0, 1024)) / 1024 : rest;
            const double width = trial % 3 == 0 ? 0.0 : (double)test_below(&random, 300) / 1024;
            rest -= share;
            p[i] = (interval){fmax(share - width, 0.0), fmin(share + width, 1.0)};
            value[i] = random_value(&random);
            values[i] = interval_point(value[i]);
        }
        check_enclosure(expect_intervals(values, p, count), extreme(value, p, count, -1),
                        extreme(value, p, count, 1));
    }
}

TEST(expect, rates_meet_the_worst_choice)
{
    test_random random = {12};
    for (int trial = 0; trial < 3000; trial++) {
        const size_t count = 2 + test_below(&random, MOST - 1);
        double value[MOST];
        interval values[MOST];
        interval p[MOST] = {{0.0, 1.0}};
        rate rates[MOST];
        for (size_t i = 0; i < count; i++) {
            value[i] = random_value(&random);
            values[i] = interval_point(value[i]);
        }
        for (size_t i = 1; i < count; i++) {
            const size_t most = test_below(&random, 257);
            p[i] = (interval){(double)test_below(&random, most + 1) / 1024, (double)most / 1024};
            rates[i - 1] = (rate){interval_point(p[i].lo), interval_point(p[i].hi)};
        }
        const long double worst = extreme(value, p, count, 1);
        check_enclosure(expect_rates(values, rates, count), worst, worst);
    }
}

TEST(expect, an_unknown_rate_widens_both_bounds)
{
    const interval values[] = {{0.0, 0.0}, {1.0, 1.0}, {1.0, 1.0}, {0.5, 0.5}};
    const rate unknown = {{0.25, 0.5}, {0.25, 0.5}};
    check_enclosure(expect_rates(values, &unknown, 2), 0.25L, 0.5L);
    /* The upper ends sum above 1, which no real rates do; the least value is 0.25 * 0.5. */
    const interval falling[] = {{1.0, 1.0}, {0.0, 0.0}, {0.5, 0.5}};
    const rate wide[] = {{{0.25, 0.75}, {0.25, 0.75}}, {{0.25, 0.75}, {0.25, 0.75}}};
    check_enclosure(expect_rates(falling, wide, 3), 0.125L, 0.625L);
}

TEST(expect, zero_and_one_stay_exact_and_nothing_underflows)
{
    const interval tenth = {0.09999999999999999, 0.1};
    const rate rare = {tenth, tenth};
    const interval ones[] = {{1.0, 1.0}, {1.0, 1.0}};
    const interval zeros[] = {{0.0, 0.0}, {0.0, 0.0}};
    CHECK(expect_rates(ones, &rare, 2).lo == 1.0, "1 was rounded");
    CHECK(expect_rates(zeros, &rare, 2).hi == 0.0, "0 was rounded");
    const interval harmful[] = {{0.0, 0.0}, {1.0, 1.0}};
    const rate never = {{0.0, 0.0}, {0.0, 0.0}};
    CHECK(expect_rates(harmful, &never, 2).hi == 0.0, "a fault that never strikes counted");
    interval chain[] = {{0.0, 0.0}, {1.0, 1.0}};
    for (int step = 0; step < 1000; step++) {
        chain[1] = expect_rates(chain, &rare, 2);
    }
    CHECK(chain[1].lo == 0.0 && chain[1].hi > 0.0, "1e-1000 is outside [%g, %g]", chain[1].lo,
          chain[1].hi);
}
