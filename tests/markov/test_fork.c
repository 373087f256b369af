/* The rule for forks, against the values of single runs in long double. */
#include "markov/fork.h"
#include "support/test.h"

enum {
    MOST = 4,
    GRID = 64 /* Every number is a multiple of 1 / GRID, so the oracle is exact. */
};

typedef struct {
    fork_kind kind;
    size_t count;
    interval values[MOST], probability[MOST];
    rate rates[MOST];
} toy_fork;

static double on_grid(test_random *random, double most)
{
    return (double)test_below(random, (size_t)(most * GRID) + 1) / GRID;
}

static toy_fork draw_fork(test_random *random)
{
    toy_fork fork = {.kind = (fork_kind)(FORK_CASES + test_below(random, 6)),
                     .count = 1 + test_below(random, MOST)};
    double rest = 1.0;
    for (size_t i = 0; i < fork.count; i++) {
        const double hi = on_grid(random, 1.0);
        const double share = i + 1 < fork.count ? on_grid(random, rest) : rest;
        const double most = on_grid(random, 1.0 / MOST);
        rest -= share;
        fork.values[i] = (interval){on_grid(random, hi), hi};
        fork.probability[i] =
            (interval){on_grid(random, share), share + on_grid(random, 1 - share)};
        fork.rates[i] = (rate){interval_point(on_grid(random, most)), interval_point(most)};
    }
    return fork;
}

/* The value of a run whose branches are worth `value`. Bit i of `ends` puts probability i at an
 * end, and `pick` is the branch that the run takes, or that gets the remaining probability. NaN if
 * that is no distribution. */
static long double run_value(const toy_fork *fork, const double *value, unsigned ends, size_t pick)
{
    long double result = value[pick];
    long double rest = 1.0L;
    for (size_t i = 0; i < fork->count; i++) {
        if (fork->kind == FORK_WORST || fork->kind == FORK_BEST) {
            result = (fork->kind == FORK_WORST ? fmaxl : fminl)(result, value[i]);
        } else if (fork->kind == FORK_RANDOM && i != pick) {
            const double p = (ends >> i & 1U) ? fork->probability[i].hi : fork->probability[i].lo;
            result += p * (value[i] - value[pick]);
            rest -= p;
        }
    }
    for (unsigned worst = 0; fork->kind == FORK_FAULTS && worst < 1U << fork->count; worst++) {
        long double sum = value[0];
        for (size_t i = 1; i < fork->count; i++) {
            const rate range = fork->rates[i - 1];
            sum += ((worst >> i & 1U) ? range.most.lo : range.least.lo) * (value[i] - value[0]);
        }
        result = worst == 0 ? sum : fmaxl(result, sum);
    }
    return fork->kind != FORK_RANDOM || interval_contains(fork->probability[pick], (double)rest)
               ? result
               : NAN;
}

TEST(fork, bounds_hold_every_run_and_some_run_attains_each)
{
    test_random random = {5};
    for (int trial = 0; trial < 3000; trial++) {
        const toy_fork fork = draw_fork(&random);
        long double least = 2.0L;
        long double most = -1.0L;
        for (unsigned corner = 0; corner < 1U << (2 * fork.count); corner++) {
            double value[MOST] = {0};
            for (size_t i = 0; i < fork.count; i++) {
                value[i] = (corner >> i & 1U) ? fork.values[i].hi : fork.values[i].lo;
            }
            for (size_t pick = 0; pick < fork.count; pick++) {
                const long double run = run_value(&fork, value, corner >> fork.count, pick);
                least = fminl(least, run);
                most = fmaxl(most, run);
            }
        }
        const interval found =
            fork_bounds(fork.kind, fork.values, fork.count, fork.probability, fork.rates);
        CHECK(found.lo <= least && most <= found.hi && found.lo >= least * (1 - 1e-14L) &&
                  found.hi <= most * (1 + 1e-14L),
              "trial %d, kind %d: [%a, %a] for [%La, %La]", trial, fork.kind, found.lo, found.hi,
              least, most);
    }
}

TEST(fork, a_branch_without_runs_is_left_out_under_guards_and_empties_any_other_fork)
{
    const interval values[] = {NO_RUNS, {0.25, 0.5}};
    const interval halves[] = {{0.5, 0.5}, {0.5, 0.5}};
    const rate half = {halves[0], halves[0]};
    for (fork_kind kind = FORK_CASES; kind <= FORK_FAULTS; kind++) {
        const interval found = fork_bounds(kind, values, 2, halves, &half);
        CHECK(kind == FORK_CASES || kind == FORK_ACTIONS ? found.lo == 0.25 && found.hi == 0.5
                                                         : !bounds_have_runs(found),
              "kind %d gives [%g, %g]", kind, found.lo, found.hi);
        CHECK(!bounds_have_runs(fork_bounds(kind, values, 1, halves, &half)), "kind %d", kind);
    }
}
