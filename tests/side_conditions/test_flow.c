/* Enclosures of ODEs: kinks, jumps, missing values and failures within a period. */
#include <math.h>

#include "base/array.h"
#include "random_systems/pitfall.h"

#define PERIOD(initial, ode, rest)                                                                 \
    "{'initial': {" initial "}, 'ode': {" ode "}, 'period': 1, 'horizon': 1, " rest "}"
#define NOISY(rate, rest)                                                                          \
    PERIOD("'x': 0", "'x': '" rate "'", "'noise': {'w': {'uniform': [-1, 3]}}, " rest)
#define NEVER "'fail': 'x > 100'"

TEST(side_flow, a_derivative_without_a_value_fails_the_run)
{
    static const pitfall cases[] = {
        {NOISY("1 + sqrt(w)", NEVER), 0.25, 0.05},
        {NOISY("sqrt(w) < 5 ? 1 : 0", NEVER), 0.25, 0.05},
        {NOISY("w > 1 ? 0 : sqrt(w)", NEVER), 0.25, 0.05},
        {NOISY("w < 1 ? log(-20 - w) : 0", NEVER), 0.5, 0.05},
        /* The solution passes through a narrow gap. */
        {PERIOD("'x': 0", "'x': '1 + sqrt(abs(x - 0.3) - 1e-6)'", NEVER), 1, 1},
        {PERIOD("'x': 0", "'x': 'sqrt(abs(x - 0.3) - 1e-6) > -1 ? 1 : 0'", NEVER), 1, 1},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

TEST(side_flow, a_series_holds_only_while_the_solution_stays_in_its_box)
{
    static const pitfall cases[] = {
        /* x is t^3, of which the first terms show nothing. y ends near 0.2. */
        {PERIOD("'x': [0, 0.01], 'y': 0", "'x': '3 * t^2', 'y': 'x > 0.5 ? 1 : 0'",
                "'final': 'y < 0.1'"),
         1, 0},
        /* The angle jumps from -pi to pi. y ends at 0.4 pi less the integral of atan(x), 0.1838. */
        {PERIOD("'x': -0.3, 'y': 0", "'x': '1', 'y': 'atan2(x, -1)'",
                "'final': 'abs(y - 1.073) < 0.001'"),
         0, 0},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

/* Only the last of four integrators is tested, and it stops at 0.02. */
static double chain_fails(const double *start)
{
    return 1e6 * pow(0.02, 4) / 24.0 * fabs(start[0]) > 0.003;
}

TEST(side_flow, a_rough_step_encloses_all_solutions_at_all_times)
{
    /* `s` stays on both sides of a kink, which makes every step a rough one. */
    check_pitfall_cells(PERIOD("'s': [-1, 1], 'a': 0, 'b': 0, 'c': 0, 'd': 0",
                               "'s': '0', 'a': 'abs(s)', 'b': '100 * a', 'c': '100 * b',"
                               " 'd': 't < 0.02 ? 100 * c : 0'",
                               "'final': 'd <= 0.003'"),
                        chain_fails, 1);
    static const pitfall cases[] = {
        /* x peaks at 1/128 in the middle of the first step. */
        {PERIOD("'s': [-1, 1], 'x': 0", "'s': '0', 'x': '1 - 64 * t + abs(s) / 10000'",
                "'fail': 'x > 0.005'"),
         1, 0},
        /* Both 0 and t^2 / 4 solve this. */
        {PERIOD("'x': 0", "'x': 'sqrt(abs(x))'", "'fail': 'x > 0.1'"), 0, 1},
        {PERIOD("'x': 0", "'x': 'sqrt(abs(x))'", "'fail': 'x > 0.1'"), 1, 1},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

TEST(side_flow, runs_that_fail_within_the_period_stay_failed)
{
    /* x rises to w and comes back. */
    check_pitfall(NOISY("4 * w * (1 - 2 * t)", "'fail': 'x > 2'"), 0.25, 0.05);
}

static double waves_add_up(const double *start)
{
    return sin(9.0 * start[1]) - cos(9.0 * start[1]) > 1.2;
}

TEST(side_flow, the_errors_of_two_periods_are_not_one_symbol)
{
    check_pitfall_cells(
        "{'initial': {'x': 0, 'z': [0, 6]}, 'period': 1, 'horizon': 2,"
        " 'controller': {'controls': {'u': 'step < 1 ? sin(9 * z) : cos(9 * z)'}},"
        " 'ode': {'x': '(1 - 2 * step) * u'}, 'next': {'z': 'z'}, 'final': 'x <= 1.2'}",
        waves_add_up, 0.05);
}
