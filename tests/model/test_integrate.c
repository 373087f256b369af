/* Continuous time on points, against closed forms. */
#include <math.h>

#include "base/array.h"
#include "model/sketch.h"

#define SPRING "'initial': {'x': 0, 'v': 1}, " SKETCH_ODE("'x': 'v', 'v': '-x'")

TEST(integrate, follows_closed_forms)
{
    const struct {
        const char *members;
        double last;
    } cases[] = {
        {SPRING ", 'horizon': 50", sin(50.0)},
        {SKETCH_ODE("'x': 'cos(t)'"), sin(4.0)},
        /* The control is held, so each period halves the distance to 1. */
        {SKETCH_ODE("'x': 'u'") ", " SKETCH_CONTROLS("(1 - x) / 2"), 1.0 - 1.0 / 16.0},
        /* A variable under `next` changes at the period's end, from the state at its start. */
        {"'initial': {'x': 0, 'k': 1}, 'ode': {'x': 'k / 8'}, 'period': 1, 'next': {'k': 'k + x'}, "
         "'horizon': 3",
         (1.0 + 1.0 + 1.125) / 8.0},
        {SKETCH_ODE("'x': '1 - x'") ", 'faults': [{'kind': 'twice', 'probability': 1}]",
         1.0 - exp(-8.0)},
        {SKETCH_ODE("'x': '1000 * (1 - x)'"), 1.0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = sketch_load(cases[i].members, NULL);
        run_trace trace = {0};
        CU_ASSERT(sketch_run(&trace, loop, 1) == RUN_SURVIVED);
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
        model *loop = sketch_load(cases[i].members, NULL);
        run_trace trace = {0};
        const run_end end = sketch_run(&trace, loop, 1);
        const run_row *last = &trace.rows[trace.row_count - 1];
        CHECK(isnan(cases[i].time) ? end == RUN_SURVIVED
                                   : end == RUN_FAILED && fabs(last->time - cases[i].time) < 1e-4,
              "%s gave %s at %g", cases[i].members, run_end_name(end), last->time);
        CU_ASSERT(fabs(last->state[0] - sin(last->time)) < 1e-10);
        run_trace_free(&trace);
        model_free(loop);
    }
}

TEST(integrate, samples_lie_on_the_path_in_order)
{
    model *loop = sketch_load(SPRING, NULL);
    run_trace trace = {0};
    (void)sketch_run(&trace, loop, 1);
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
    } cases[] = {{SKETCH_ODE("'x': '1e12 * (cos(t) - x)'"), RUN_UNSOLVED},
                 {SKETCH_ODE("'x': '-1 - x^2'"), RUN_UNSOLVED},
                 {SKETCH_ODE("'x': '1 + x^2'"), RUN_FAILED},
                 {SKETCH_ODE("'x': 'sqrt(0.5 - t)'"), RUN_UNDEFINED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = sketch_load(cases[i].members, NULL);
        const run_end end = sketch_run(NULL, loop, 1);
        CHECK(end == cases[i].end, "%s gave %s", cases[i].members, run_end_name(end));
        model_free(loop);
    }
}

TEST(integrate, slides_along_a_jump)
{
    /* Dry friction stops the mass at t = 0.5, a quarter from its start. */
    model *loop = sketch_load(
        "'initial': {'x': 0, 'v': 1}, " SKETCH_ODE("'x': 'v', 'v': '-2 * sign(v)'"), NULL);
    run_trace trace = {0};
    REQUIRE(sketch_run(&trace, loop, 1) == RUN_SURVIVED);
    const double *last = trace.rows[loop->horizon].state;
    CHECK(fabs(last[0] - 0.25) < 5e-3 && fabs(last[1]) < 2e-3, "%g, %g", last[0], last[1]);
    run_trace_free(&trace);
    model_free(loop);
}

static uint64_t work_of(const char *members)
{
    model *loop = sketch_load(members, NULL);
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
    const uint64_t mild = work_of(SKETCH_ODE("'x': '2 * (cos(t) - x)'"));
    CU_ASSERT(mild > 0 && work_of(SKETCH_ODE("'x': '2e4 * (cos(t) - x)'")) > 100 * mild);
}
