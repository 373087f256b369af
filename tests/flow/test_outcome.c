/* What a period comes to: `fail` between the samples, and ODEs that cannot be followed. */
#include "base/array.h"
#include "flow/fixture.h"

typedef struct {
    ode_text text;
    size_t periods;
    flow_outcome outcome;
} outcome_case;

static void check_cases(const outcome_case *cases, size_t count, uint64_t most_work)
{
    for (size_t i = 0; i < count; i++) {
        ode system;
        ode_open(&system, &cases[i].text);
        const flow_outcome outcome = ode_run(&system, cases[i].periods);
        CHECK(outcome == cases[i].outcome && system.work <= most_work,
              "case %zu gave %d after work of %g", i, outcome, (double)system.work);
        ode_close(&system);
    }
}

TEST(flow, fail_is_tested_at_every_real_time)
{
    static const outcome_case cases[] = {
        /* x = sin(t) is 0 at both samples. */
        {{{"y", "-x"}, "pi", "x > 0.999999999", {{0, 0}, {1, 1}}}, 1, FLOW_FAILED},
        {{{"y", "-x"}, "pi", "x > 1.000000001", {{0, 0}, {1, 1}}}, 1, FLOW_SAFE},
        {{{"y", "-x"}, "pi", "x > 0.89", {{0, 0}, {0.9, 1}}}, 1, FLOW_FAILED},
        {{{"y", "-x"}, "pi", "x > 0.999", {{0, 0}, {0.9, 1}}}, 1, FLOW_MAY_FAIL},
        {{{"y", "-x"}, "pi", "x > 1.001", {{0, 0}, {0.9, 1}}}, 1, FLOW_SAFE},
        /* A thin wall, and one with no thickness at all. */
        {{{"1"}, "1", "abs(x - 0.7) < 1e-6", {{0, 0}}}, 1, FLOW_FAILED},
        {{{"1"}, "1", "x == 0.7", {{0, 0}}}, 1, FLOW_MAY_FAIL},
        /* A run that starts on the border and leaves it. */
        {{{"y", "-9.81"}, "0.1", "x < 0", {{0, 0}, {1, 2}}}, 2, FLOW_SAFE},
        {{{"y", "1"}, "1", "x < 0", {{0, 0}, {0, 0}}}, 1, FLOW_SAFE},
        /* Only the correlation of x and y, along the set and along the time, shows these. */
        {{{"z", "z"}, "1", "abs(x - y) > 1e-9", {{0, 0}, {0, 0}, {30, 30}}}, 3, FLOW_SAFE},
        {{{"z", "0"}, "1", "x > z + 0.01", {{0, 0}, {0, 0}, {1, 30}}}, 1, FLOW_SAFE},
        /* A narrow pulse whose integral is the root of pi, 1.7724538509. */
        {{{"1e4 * exp(-(1e4 * (t - 0.37))^2)"}, "1", "x > 1.77245385", {{0, 0}}}, 1, FLOW_FAILED},
        {{{"1e4 * exp(-(1e4 * (t - 0.37))^2)"}, "1", "x > 1.77245386", {{0, 0}}}, 1, FLOW_SAFE},
        /* Inside a rough step. */
        {{{"t < 0.5 ? 1 : -1"}, "1", "x > 0.499", {{0, 0}}}, 1, FLOW_FAILED},
        {{{"x < y ? 1 : 2"}, "1", "x > 1.89", {{0, 0}, {0.1, 0.9}}}, 1, FLOW_MAY_FAIL},
        {{{"-1"}, "1", "log(x) > 5", {{0.5, 0.5}}}, 1, FLOW_UNDEFINED},
    };
    check_cases(cases, COUNT_OF(cases), 1000000);
}

TEST(flow, time_is_exact_at_the_borders_of_periods)
{
    static const outcome_case cases[] = {
        {{{"-1"}, "0.05", "t >= 0.5 && x > 1", {{1.4, 1.4999}}}, 20, FLOW_SAFE},
        {{{"-1"}, "0.05", "t >= 0.5 && x > 1", {{1.5001, 1.6}}}, 20, FLOW_FAILED},
        {{{"0"}, "0.1", "t > 0.3", {{0, 0}}}, 3, FLOW_SAFE},
        {{{"0"}, "0.1", "t > 0.3", {{0, 0}}}, 4, FLOW_FAILED},
    };
    check_cases(cases, COUNT_OF(cases), 1000000);
}

TEST(flow, hopeless_systems_end_quickly_with_their_reason)
{
    static const outcome_case cases[] = {
        {{{"x^2"}, "2", NULL, {{1, 1}}}, 1, FLOW_DIVERGED},
        {{{"x^2"}, "2", NULL, {{0.1, 1}}}, 1, FLOW_DIVERGED},
        {{{"1000 * x"}, "1", NULL, {{1, 2}}}, 1, FLOW_DIVERGED},
        {{{"-x"}, "1", NULL, {{0, INFINITY}}}, 1, FLOW_DIVERGED},
        {{{"x^2"}, "2", "x > 100", {{1, 1}}}, 1, FLOW_FAILED},
        {{{"-1e9 * (x - cos(t))"}, "1", NULL, {{0, 0.1}}}, 1, FLOW_STIFF},
        {{{"1e7 * y", "-1e7 * x"}, "1", NULL, {{1, 1}}}, 1, FLOW_STIFF},
        {{{"1e9 * abs(x)"}, "1", NULL, {{0, 1}}}, 1, FLOW_DIVERGED},
        {{{"y", "0", "sin(x)"}, "1", "x > 2", {{0, 0}, {-1e4, 1e4}}}, 1, FLOW_TOO_WIDE},
        {{{"log(x)"}, "1", NULL, {{-2, -1}}}, 1, FLOW_UNDEFINED},
        {{{"1 / u"}, "1", NULL, {{0, 0}}}, 1, FLOW_UNDEFINED},
        {{{"1 / x"}, "1", NULL, {{-1, 1}}}, 1, FLOW_MAYBE_UNDEFINED},
        {{{"-1", "sqrt(x)"}, "1", NULL, {{0.5, 0.5}}}, 1, FLOW_MAYBE_UNDEFINED},
        {{{"-sign(x)"}, "1", NULL, {{0.3, 0.3}}}, 1, FLOW_SAFE},
    };
    check_cases(cases, COUNT_OF(cases), 10000000);
}

static bool always(void *context)
{
    (void)context;
    return true;
}

TEST(flow, stops_when_asked)
{
    const stop_token stop = {.cancelled = always};
    ode system;
    ode_open(&system, &(ode_text){{"y", "-x"}, "5000", NULL, {{1, 1}}});
    system.start.stop = &stop;
    CHECK(ode_run(&system, 1) == FLOW_INTERRUPTED && system.work < 300000, "work of %g",
          (double)system.work);
    ode_close(&system);
}
