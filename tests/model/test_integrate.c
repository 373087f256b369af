/* Continuous time on points, against closed forms. */
#include <math.h>
#include <stdio.h>

#include "base/array.h"
#include "model/toy.h"

#define SPRING "'initial': {'x': 0, 'v': 1}, " TOY_ODE("'x': 'v', 'v': '-x'")

TEST(integrate, follows_closed_forms)
{
    const struct {
        const char *members;
        double last;
    } cases[] = {
        {SPRING ", 'horizon': 50", sin(50.0)},
        {TOY_ODE("'x': 'cos(t)'"), sin(4.0)},
        /* The control is held, so each period halves the distance to 1. */
        {TOY_ODE("'x': 'u'") ", " TOY_CONTROLS("(1 - x) / 2"), 1.0 - 1.0 / 16.0},
        /* A variable under `next` changes at the period's end, from the state at its start. */
        {"'initial': {'x': 0, 'k': 1}, 'ode': {'x': 'k / 8'}, 'period': 1, 'next': {'k': 'k + x'}, "
         "'horizon': 3",
         (1.0 + 1.0 + 1.125) / 8.0},
        {TOY_ODE("'x': '1 - x'") ", 'faults': [{'kind': 'twice', 'probability': 1}]",
         1.0 - exp(-8.0)},
        {TOY_ODE("'x': '1000 * (1 - x)'"), 1.0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = toy_load(cases[i].members, NULL);
        run_trace trace = {0};
        CU_ASSERT(toy_run(&trace, loop, 1) == RUN_SURVIVED);
        const double last = trace.rows[trace.row_count - 1].state[0];
        CHECK(fabs(last - cases[i].last) < 1e-10, "%s gave %.17g", cases[i].members, last);
        run_trace_free(&trace);
        model_free(loop);
    }
}

TEST(integrate, catches_failures_between_samples)
{
    const struct {
        const char *members;
        double time; /* NaN if it does not fail. */
    } cases[] = {{SPRING ", 'fail': 'x > 1 - 1e-9'", M_PI_2},
                 {SPRING ", 'fail': 'x > 1 + 1e-9'", NAN},
                 {SPRING ", 'fail': 'abs(x - 0.3) < 1e-8'", asin(0.3)},
                 {SPRING ", 'fail': 't > 2.34567 && t < 2.34568'", 2.34567},
                 {SPRING ", 'fail': 'x^2 + v^2 > 1.000001'", NAN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = toy_load(cases[i].members, NULL);
        run_trace trace = {0};
        const run_end end = toy_run(&trace, loop, 1);
        const run_row *last = &trace.rows[trace.row_count - 1];
        CHECK(isnan(cases[i].time) ? end == RUN_SURVIVED
                                   : end == RUN_FAILED && fabs(last->time - cases[i].time) < 1e-4,
              "%s gave %s at %g", cases[i].members, run_end_name(end), last->time);
        CU_ASSERT(fabs(last->state[0] - sin(last->time)) < 1e-10);
        run_trace_free(&trace);
        model_free(loop);
    }
}

/* Each adds a known area to x within the first of four periods, and s is 20 t. */
static const struct {
    const char *slope;
    double area;
} pulses[] = {
    {"(t > 0.3 and t < 0.35) ? 10 : 0", 0.5},
    {"(t >= 0.5 and t <= 0.500001) ? 1e6 : 0", 1.0},
    {"(s > 6 and s < 7) ? 10 : 0", 0.5},
    {"(s - 6)^2 < 1e-6 ? 1e4 : 0", 1.0},
    {"abs(t - 0.3) < 1e-5 ? 5e4 : 0", 1.0},
    {"gate * 1e4", 1.0},
    {"max(0, 1 - abs(t - 0.3) * 1e4) * 1e4", 1.0},
    {"1e4 * (clip(1e4 * (t - 0.3), 0, 1) - clip(1e4 * (t - 0.3001), 0, 1))", 1.0},
    {"5e3 * (sign(t - 0.3) - sign(t - 0.3001))", 1.0},
    {"1e4 * (floor(t + 0.7) - floor(t + 0.6999))", 4.0},
    {"floor(1e4 * t) == 3001 ? 1e4 : 0", 1.0},
    {"mod(t + 0.003, 0.01) < 1e-5 ? 1e3 : 0", 4.0},
    {"mod(-s - 0.3, 1) < 1e-3 ? 1e3 : 0", 4.0},
    {"sin(2 * pi * t) > cos(pi * 1e-4) ? 1e4 : 0", 4.0},
    {"exp(-((t - 0.3) / 1e-5)^2) / (1e-5 * sqrt(pi))", 1.0},
    {"exp(-((s - 6) / 1e-3)^2) * 20 / (1e-3 * sqrt(pi))", 1.0},
    {"2^(-(1e4 * (t - 0.3))^2) * 1e4 * sqrt(log(2) / pi)", 1.0},
    {"5e3 * (tanh(1e6 * (t - 0.3)) - tanh(1e6 * (t - 0.3001)))", 1.0},
    {"5e3 / cosh(1e4 * (t - 0.3))^2", 1.0},
    {"1e3 / (1 + exp(1e5 * (0.3 - t))) - 1e3 / (1 + exp(1e5 * (0.301 - t)))", 1.0},
    {"1e5 / (1 + (1e5 * (t - 0.3))^12) * sin(pi / 12) * 6 / pi", 1.0},
    {"cos(pi * (t - 0.3))^1000000 * sqrt(pi * 5e5)", 4.0 - 1e-6},
    /* A pulse that is small beside the rest of the derivative. */
    {"100 * sin(2 * pi * t) + (t > 0.3 and t < 0.301 ? 1 : 0)", 1e-3},
};

/* The last value of x, from x = s = 0 and v = 1, with this derivative for v. */
static double area_under(const char *slope, const char *braking, bool fine)
{
    char members[512];
    (void)snprintf(members, sizeof members,
                   "'initial': {'x': 0, 's': 0, 'v': 1}, 'fail': 'x > 1e9', "
                   "'let': {'gate': 'late && t < 0.3001 ? 1 : 0', 'late': 't > 0.3'}, " TOY_ODE(
                       "'x': '%s', 's': 20, 'v': '%s'"),
                   slope, braking);
    model *loop = toy_load(members, NULL);
    runner *machine = runner_new(loop, NULL);
    REQUIRE(machine != NULL);
    run_set_fine(machine, fine);
    run_trace trace = {0};
    const run_end end = run_whole(machine, (const double[]){0.0, 0.0, 1.0}, loop->horizon,
                                  &(run_source){0}, &trace);
    const double area = end == RUN_SURVIVED ? trace.rows[loop->horizon].state[0] : NAN;
    run_trace_free(&trace);
    runner_free(machine);
    model_free(loop);
    return area;
}

TEST(integrate, finds_narrow_pulses)
{
    for (size_t i = 0; i < 2 * COUNT_OF(pulses); i++) {
        const double area = area_under(pulses[i / 2].slope, "0", i % 2 == 1);
        CHECK(fabs(area / pulses[i / 2].area - 1.0) < 1e-5, "%s gave %.12g", pulses[i / 2].slope,
              area);
    }
}

TEST(integrate, finds_a_pulse_while_another_variable_chatters)
{
    const double area = area_under("(s > 15 and s < 15.00002) ? 1e6 : 0", "-2 * sign(v)", false);
    CHECK(fabs(area - 1.0) < 1e-4, "%.12g", area);
}

TEST(integrate, finds_brief_excursions_into_fail)
{
    static const char *const cases[] = {
        /* The path and its slope are 0 at 0 and at 0.5, and one step follows it exactly. */
        TOY_ODE("'x': 't * (t - 0.25) * (t - 0.5)'") ", 'fail': 'x > 9e-4 && t < 0.5'",
        TOY_ODE("'x': 'abs(t - 0.3) < 1e-4 ? 1e5 * sign(0.3 - t) : 0'"),
        TOY_ODE("'x': 1") ", 'fail': 'exp(-(1e6 * (x - 0.3))^2) > 0.5'",
        TOY_ODE("'x': 1") ", 'fail': 'floor(1e6 * x) == 300001'",
        /* The first condition is in doubt all the way. */
        SPRING ", 'fail': 'x^2 + v^2 > 1 + 1e-11 || abs(t - 0.4) < 1e-7'"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = toy_load(cases[i], NULL);
        const run_end end = toy_run(NULL, loop, 1);
        CHECK(end == RUN_FAILED, "%s gave %s", cases[i], run_end_name(end));
        model_free(loop);
    }
}

TEST(integrate, samples_lie_on_the_path_in_order)
{
    model *loop = toy_load(SPRING, NULL);
    run_trace trace = {0};
    (void)toy_run(&trace, loop, 1);
    CU_ASSERT(trace.sample_count > 4 * loop->horizon);
    for (size_t i = 1; i < trace.sample_count; i++) {
        const double *sample = trace.samples + 3 * i;
        CU_ASSERT(sample[0] > sample[-3] && fabs(sample[1] - sin(sample[0])) < 1e-10);
    }
    run_trace_free(&trace);
    model_free(loop);
}

TEST(integrate, says_why_it_cannot_go_on)
{
    static const struct {
        const char *members;
        run_end end;
    } cases[] = {{TOY_ODE("'x': '1e12 * (cos(t) - x)'"), RUN_UNSOLVED},
                 {TOY_ODE("'x': '-1 - x^2'"), RUN_UNSOLVED},
                 {TOY_ODE("'x': '1 + x^2'"), RUN_FAILED},
                 {TOY_ODE("'x': 'sqrt(0.5 - t)'"), RUN_UNDEFINED},
                 {TOY_ODE("'x': '1e-20 * sqrt((t - 0.3)^2 - 1e-12)'"), RUN_UNDEFINED},
                 {TOY_ODE("'x': '-1 / (t - 0.3)^2'"), RUN_UNSOLVED},
                 {TOY_ODE("'x': '-1e308 * (2 + t)'"), RUN_UNSOLVED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = toy_load(cases[i].members, NULL);
        const run_end end = toy_run(NULL, loop, 1);
        CHECK(end == cases[i].end, "%s gave %s", cases[i].members, run_end_name(end));
        model_free(loop);
    }
}

TEST(integrate, slides_along_a_jump)
{
    /* Dry friction stops the mass at t = 0.5, a quarter from its start. */
    model *loop =
        toy_load("'initial': {'x': 0, 'v': 1}, " TOY_ODE("'x': 'v', 'v': '-2 * sign(v)'"), NULL);
    run_trace trace = {0};
    REQUIRE(toy_run(&trace, loop, 1) == RUN_SURVIVED);
    const double *last = trace.rows[loop->horizon].state;
    CHECK(fabs(last[0] - 0.25) < 5e-3 && fabs(last[1]) < 2e-3, "%g, %g", last[0], last[1]);
    run_trace_free(&trace);
    model_free(loop);
}

static uint64_t work_of(const char *members)
{
    model *loop = toy_load(members, NULL);
    runner *machine = runner_new(loop, NULL);
    REQUIRE(machine != NULL);
    CU_ASSERT(run_whole(machine, (const double[]){0.0}, 1, &(run_source){0}, NULL) == RUN_SURVIVED);
    const uint64_t work = run_take_work(machine);
    CU_ASSERT(run_take_work(machine) == 0);
    runner_free(machine);
    model_free(loop);
    return work;
}

TEST(integrate, a_stiff_period_counts_as_more_work)
{
    const uint64_t mild = work_of(TOY_ODE("'x': '2 * (cos(t) - x)'"));
    CU_ASSERT(mild > 0 && work_of(TOY_ODE("'x': '2e4 * (cos(t) - x)'")) > 100 * mild);
}

TEST(integrate, a_smooth_period_takes_few_steps_and_a_switch_few_more)
{
    const uint64_t smooth = work_of(TOY_ODE("'x': 'sin(t / 8) + (t > 7 ? 1 : 0)'"));
    const uint64_t switched = work_of(TOY_ODE("'x': 'sin(t / 8) + (t > 0.3 ? 1 : 0)'"));
    const uint64_t linear = work_of(TOY_ODE("'x': 't / 8 + t / 9 + t / 10 + t / 11'"));
    CHECK(smooth < 2 * linear && switched < 4 * smooth, "%g, %g and %g", (double)linear,
          (double)smooth, (double)switched);
}
