#include "analysis/binomial.h"

#include <math.h>

/* The computed tails are off by less than this share. */
static const double tail_margin = 2e-9;

/* log(n!) minus Stirling's approximation of it, for a whole n of at least 1. */
static double stirling_error(double n)
{
    if (n > 20.0) {
        const double square = n * n;
        return (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 / square) / square) / n;
    }
    double factorial = 1.0;
    for (int i = 2; i <= (int)n; i++) {
        factorial *= i;
    }
    return log(factorial) - (n * log(n) - n + 0.5 * log(2.0 * M_PI * n));
}

/* count * log(count / mean) + mean - count. */
static double deviance(double count, double mean)
{
    const double excess = count - mean;
    return count * log1p(excess / mean) - excess;
}

/* The probability of exactly k in n. Differences of log-factorials would cancel at large n, so
 * this expands them around the mean. */
static double mass(double k, double n, double p)
{
    if (k == 0.0 || k == n) {
        return exp(n * (k == 0.0 ? log1p(-p) : log(p)));
    }
    const double exponent = stirling_error(n) - stirling_error(k) - stirling_error(n - k) -
                            deviance(k, n * p) - deviance(n - k, n * (1.0 - p));
    return exp(exponent) * sqrt(n / (2.0 * M_PI * k * (n - k)));
}

/* The probability of k or more, or of k or fewer, where that leads away from the mean. */
static double tail(double k, double n, double p, bool upward)
{
    const double odds = upward ? p / (1.0 - p) : (1.0 - p) / p;
    double term = mass(k, n, p);
    double sum = 0.0;
    for (double passed = upward ? k : n - k; term > 0x1p-70 * sum;) {
        sum += term;
        term *= odds * (n - passed) / (passed + 1.0);
        passed += 1.0;
    }
    return sum;
}

/* Bisects between `outer`, where the tail is at most `risk`, and the observed proportion. */
static double limit(double k, double n, double risk, double outer)
{
    const bool upward = outer == 0.0;
    double inner = k / n;
    for (;;) {
        const double middle = 0.5 * (outer + inner);
        if (middle == outer || middle == inner) {
            return outer;
        }
        if (tail(k, n, middle, upward) <= risk) {
            outer = middle;
        } else {
            inner = middle;
        }
    }
}

interval binomial_limits(uint64_t hits, uint64_t trials, double confidence)
{
    if (trials == 0) {
        return (interval){0.0, 1.0};
    }
    const double risk = 0.5 * (1.0 - confidence) * (1.0 - tail_margin);
    return (interval){limit((double)hits, (double)trials, risk, 0.0),
                      limit((double)hits, (double)trials, risk, 1.0)};
}
