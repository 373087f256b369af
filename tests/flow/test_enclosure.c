/* Where sets end up: against closed forms, and against GSL on random systems. */
#include <stdio.h>

#include "base/array.h"
#include "flow/fixture.h"

static double width(interval a)
{
    return a.hi - a.lo;
}

TEST(flow, points_follow_closed_forms)
{
    const struct {
        const char *rate;
        double start;
        long double end; /* At the time 1. */
        double width;
    } cases[] = {
        {"-x", 1, expl(-1), 1e-14},
        {"x^2", 0.5, 1, 1e-13},
        {"-x^3", 1, 1 / sqrtl(3), 1e-13},
        {"1/x", 1, sqrtl(3), 1e-13},
        {"x^-2", 1, cbrtl(4), 1e-13},
        {"x^1.5", 1, 4, 1e-12},
        {"sqrt(x)", 1, 2.25L, 1e-13},
        {"exp(-x)", 0, logl(2), 1e-13},
        {"x * log(x)", 2, powl(2, expl(1)), 1e-12},
        {"cos(x)^2", 0, atanl(1), 1e-13},
        {"sin(x)", 1, 2 * atanl(tanl(0.5L) * expl(1)), 1e-13},
        {"tan(t)", 0, -logl(cosl(1)), 1e-13},
        {"tanh(x)", 1, asinhl(sinhl(1) * expl(1)), 1e-13},
        {"sinh(t) + 2 * cosh(t)", 0, coshl(1) - 1 + 2 * sinhl(1), 1e-13},
        {"asin(t/2) + 2 * acos(t/2)", 0, 5 * acosl(-1) / 6 + 2 - sqrtl(3), 1e-13},
        {"atan(t) + atan2(2 * t, 2)", 0, 2 * atanl(1) - logl(2), 1e-13},
        {"atan2(1, t)", 0, atanl(1) + logl(2) / 2, 1e-13},
        {"2^t", 0, 1 / logl(2), 1e-13},
        {"t^20", 0, 1.0L / 21, 1e-13},
        {"-200 * (x - 1)", 0, 1, 1e-13},
        {"abs(t - 0.3)", 0, 0.29L, 1e-12},
        {"clip(3 * t, 1, 2)", 0, 1.5L, 1e-12},
        {"x < 0.3 ? 1 : 2", 0, 1.7L, 1e-10},
        {"floor(3 * t) + mod(t, 0.4) + sign(t - 0.2)", 0, 1.78L, 1e-9},
        {"x > 0 ? log(x) : -1", -1, -2, 1e-13},
        {"sqrt(t)", 0, 2.0L / 3, 1e-10},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ode system;
        ode_open(&system, &(ode_text){{cases[i].rate}, .start = {interval_point(cases[i].start)}});
        const flow_outcome outcome = ode_run(&system, 1);
        const interval end = system.slots[0]->range;
        CHECK(outcome == FLOW_SAFE && end.lo <= cases[i].end && cases[i].end <= end.hi &&
                  width(end) <= cases[i].width,
              "%s: outcome %d, %.17g with the width %g", cases[i].rate, outcome, end.lo,
              width(end));
        ode_close(&system);
    }
}

TEST(flow, an_oscillator_does_not_wrap)
{
    for (int wide = 0; wide <= 1; wide++) {
        const double radius = wide * 0.125;
        ode system;
        ode_open(
            &system,
            &(ode_text){{"y", "u - x"},
                        "0.3",
                        .start = {{1 - radius, 1 + radius}, {0, 0}, {0, 0}, {-radius, radius}}});
        CHECK(ode_run(&system, 100) == FLOW_SAFE, "outcome");
        const long double reach = radius * (fabsl(cosl(30)) + fabsl(1 - cosl(30)));
        const interval end = system.slots[0]->range;
        CHECK(end.lo <= cosl(30) - reach && cosl(30) + reach <= end.hi &&
                  width(end) <= 2.02 * reach + 1e-12,
              "[%.17g, %.17g]", end.lo, end.hi);
        ode_close(&system);
    }
}

TEST(flow, a_control_stays_correlated_with_the_state)
{
    ode system;
    ode_open(&system, &(ode_text){{"u"}, .start = {{1, 3}}});
    affine *control = arena_take(&system.memory, affine_size(ODE_TIME));
    REQUIRE(control != NULL);
    affine_neg(control, system.slots[0]);
    system.slots[ODE_CONTROL] = control;
    CHECK(ode_run(&system, 1) == FLOW_SAFE && interval_magnitude(system.slots[0]->range) < 1e-13,
          "x - x is %g", interval_magnitude(system.slots[0]->range));
    ode_close(&system);
}

TEST(flow, the_error_of_a_control_is_held_through_the_period)
{
    for (int long_lived = 0; long_lived <= 1; long_lived++) {
        ode system;
        ode_open(&system,
                 &(ode_text){{"u * cos(t)", "0"}, "2 * pi", .start = {{0, 0}, {0.1, 0.1}}});
        affine control;
        affine_constant(&control, (interval){-1, 1});
        system.slots[ODE_CONTROL] = &control;
        system.start.long_lived = long_lived != 0;
        CHECK(ode_run(&system, 1) == FLOW_SAFE, "outcome");
        CHECK(interval_contains(system.slots[0]->range, 0.0) &&
                  width(system.slots[0]->range) < 1e-3,
              "the width is %g", width(system.slots[0]->range));
        CHECK(interval_is_point(system.slots[1]->range), "a variable at rest stays exact");
        CHECK(long_lived ||
                  (system.start.symbols == ODE_TIME && system.slots[0]->count <= ODE_TIME),
              "no new symbols");
        ode_close(&system);
    }
}

TEST(flow, a_wide_set_is_enclosed_tightly)
{
    static const struct {
        const char *rate;
        double excess;
    } cases[] = {{"-x^2", 1.15}, {"sin(x)", 1.1}, {"-x * abs(x - 1)", 1.6}, {"min(-x, -1)", 1.5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ode system;
        ode_open(&system, &(ode_text){{cases[i].rate}, .start = {{0.9, 1.1}}});
        double lo[ODE_SLOTS] = {0.9}, hi[ODE_SLOTS] = {1.1};
        REQUIRE(ode_simulate(&system, lo, 1) && ode_simulate(&system, hi, 1));
        CHECK(ode_run(&system, 1) == FLOW_SAFE, "%s", cases[i].rate);
        const interval end = system.slots[0]->range;
        CHECK(interval_covers(end, (interval){lo[0], hi[0]}) &&
                  width(end) <= cases[i].excess * (hi[0] - lo[0]),
              "%s is %g times too wide", cases[i].rate, width(end) / (hi[0] - lo[0]));
        ode_close(&system);
    }
}

enum {
    RATE_SIZE = 400
};

static void random_rate(char text[RATE_SIZE], test_random *random, bool smooth)
{
    /* A and B stand for variables, the control or the time. The last six are not smooth. */
    static const char *const shapes[] = {"A",
                                         "A*B",
                                         "sin(A)*B",
                                         "cos(A-B)",
                                         "A/(2+cos(B))",
                                         "tanh(A*B)",
                                         "exp(-A^2)",
                                         "A^3/4",
                                         "atan2(A,3+sin(B))",
                                         "sqrt(1+A^2)",
                                         "log(2+A*A)",
                                         "(2+sin(A))^cos(B)",
                                         "A*abs(A)",
                                         "max(A,B)",
                                         "clip(A,-0.3,0.4)",
                                         "(A>B?A-B:0)",
                                         "(t>0.23&&t<0.61?A:B)",
                                         "mod(t,0.37)*A"};
    size_t length = 0;
    for (int part = 0; part < 3; part++) {
        const char *shape = shapes[test_below(random, COUNT_OF(shapes) - (smooth ? 6 : 0))];
        const char names[] = {"xyzut"[test_below(random, 5)], "xyzut"[test_below(random, 5)]};
        length += (size_t)snprintf(text + length, RATE_SIZE - length, "+%.2f*",
                                   test_uniform(random, -1.5, 1.5));
        for (; *shape != '\0'; shape++) {
            text[length++] = (char)(*shape == 'A' || *shape == 'B' ? names[*shape - 'A'] : *shape);
        }
    }
    text[length] = '\0';
}

static void random_system(ode_text *text, char rates[ODE_CONTROL][RATE_SIZE], test_random *random,
                          double radius, bool smooth)
{
    *text = (ode_text){.rates = {rates[0], rates[1], rates[2]}, .period = "0.4"};
    for (size_t i = 0; i < ODE_TIME; i++) {
        const double centre = test_uniform(random, -1, 1);
        text->start[i] = (interval){centre - radius, centre + radius};
        random_rate(rates[i % ODE_CONTROL], random, smooth);
    }
}

static void compare_runs(ode *system, const ode_text *text, test_random *random, double slack)
{
    for (int run = 0; run < 4; run++) {
        double e[ODE_TIME], slots[ODE_SLOTS];
        for (size_t i = 0; i < ODE_TIME; i++) {
            e[i] = lesser(greater(test_uniform(random, -3, 3), -1.0), 1.0);
            slots[i] = interval_middle(text->start[i]) + 0.5 * e[i] * width(text->start[i]);
        }
        CHECK(ode_simulate(system, slots, 2), "GSL gave up on %s", text->rates[0]);
        for (size_t i = 0; i < ODE_CONTROL; i++) {
            const interval allowed = ode_slot_at(system, i, e);
            CHECK(allowed.lo - slack <= slots[i] && slots[i] <= allowed.hi + slack,
                  "%s, %s, %s: %.15g is not in [%.15g, %.15g]", text->rates[0], text->rates[1],
                  text->rates[2], slots[i], allowed.lo, allowed.hi);
        }
    }
}

TEST(flow, random_systems_agree_with_gsl)
{
    enum {
        TRIALS = 400
    };
    static const double radii[] = {0.0, 1e-6, 1e-3, 0.05};
    test_random random = {31};
    int enclosed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const bool smooth = trial % 8 < 4;
        const double radius = radii[trial % 4];
        char rates[ODE_CONTROL][RATE_SIZE];
        ode_text text;
        random_system(&text, rates, &random, radius, smooth);
        ode system;
        ode_open(&system, &text);
        if (ode_run(&system, 2) == FLOW_SAFE) {
            enclosed++;
            compare_runs(&system, &text, &random, smooth ? 2e-13 : 1e-7);
            CHECK(!smooth || radius > 1e-3 || width(system.slots[0]->range) <= 100 * radius + 1e-11,
                  "trial %d has the width %g", trial, width(system.slots[0]->range));
        }
        ode_close(&system);
    }
    CHECK(enclosed >= TRIALS - 8, "only %d were enclosed", enclosed);
}

/* One corner's run is followed to a random instant, and `fail` is drawn around just that. */
TEST(flow, random_systems_fail_between_the_samples)
{
    static const double radii[] = {0.0, 1e-4, 0.02, 0.2};
    test_random random = {32};
    for (int trial = 0; trial < 200; trial++) {
        char rates[ODE_CONTROL][RATE_SIZE], instant[32], fail[RATE_SIZE];
        ode_text text;
        random_system(&text, rates, &random, radii[trial % 4], trial % 8 < 4);
        double slots[ODE_SLOTS];
        for (size_t i = 0; i < ODE_TIME; i++) {
            slots[i] = test_below(&random, 2) == 0 ? text.start[i].lo : text.start[i].hi;
        }
        (void)snprintf(instant, sizeof instant, "%.6f", test_uniform(&random, 0.01, 0.39));
        text.period = instant;
        ode system;
        ode_open(&system, &text);
        const bool simulated = ode_simulate(&system, slots, 1);
        ode_close(&system);

        (void)snprintf(fail, sizeof fail, "abs(t - %s) < 1e-7 && abs(x - y - %.9f) < 1e-6", instant,
                       slots[0] - slots[1]);
        text.period = "0.4";
        text.fail = fail;
        ode_open(&system, &text);
        const flow_outcome outcome = ode_run(&system, 1);
        CHECK(simulated && (trial % 8 == 0 ? outcome == FLOW_FAILED : outcome != FLOW_SAFE),
              "trial %d gave %d", trial, outcome);
        ode_close(&system);
    }
}
