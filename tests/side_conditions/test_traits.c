/* A fault kind and a noise law that claim no trait, and on which the shortcuts would be wrong. */
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdio.h>

#include "random_systems/trial.h"
#include "system/fault_kind.h"
#include "system/step/stepper.h"

static bool push_state(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault)
{
    (void)fault;
    affine *pushed = form_new(self, runs->symbols);
    if (pushed == NULL) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    affine_shift(pushed, runs->slot[0], interval_point(5.0));
    runs->slot[0] = pushed;
    return false;
}

/* x stays where it is, but for a fault that takes the place of the second and adds 5 to it. */
static void check_push(unsigned traits)
{
    static const fault_kind push = {.name = "push", .on_set = push_state};
    FILE *stream = fopen(test_path("two.nnet"), "w");
    REQUIRE(stream != NULL &&
            fputs("1,1,2,2,\n1,2,\n0,\n-1e9,\n1e9,\n0,0,\n1,1,\n0,\n0,\n1,\n0,\n", stream) >= 0 &&
            fclose(stream) == 0);
    char text[1024];
    (void)snprintf(
        text, sizeof text,
        "{'initial': {'x': 0}, 'controller': {'network': '%s', 'inputs': ['x'],"
        " 'select': 'argmax'}, 'actions': [{'name': 'a'}, {'name': 'b'}], 'faults':"
        " [{'probability': 0.5, 'kind': 'twice'}, {'probability': 0.25, 'kind': 'twice'}],"
        " 'next': {'x': 'x + action'}, 'fail': 'x > 4', 'horizon': 1}",
        test_path("two.nnet"));
    model *loop = trial_load_text(text, NULL);
    model_fault faults[] = {loop->faults[0], loop->faults[1]};
    faults[1].kind = &push;
    faults[1].traits = traits;
    model changed = *loop;
    changed.faults = faults;
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        portfolio_result result = trial_run(&changed, trial_options(way, 100000));
        const interval worst = result.tally.worst;
        CHECK(interval_contains(worst, 0.25) && worst.hi - worst.lo < 1e-12, "%s: [%g, %g]",
              trial_way_name(way), worst.lo, worst.hi);
        portfolio_result_free(&result);
    }
    model_free(loop);
}

TEST(side_traits, a_fault_that_moves_the_state_gets_no_shortcut)
{
    /* The first move would be made before the faults, and the lookahead would see no danger. */
    check_push(0);
    check_push(FAULT_LISTED_MOVES | FAULT_NEVER_SKIPS | FAULT_NEVER_ADDS);
}

/* The exponential law with the mean 1/3, so that little lies beyond the last slice. */
static interval exponential_mass(const model_noise *noise, interval span)
{
    (void)noise;
    const interval beyond = isinf(span.hi)
                                ? interval_point(0.0)
                                : interval_exp(interval_scale(interval_point(span.hi), -3.0));
    return interval_meet(
        interval_sub(interval_exp(interval_scale(interval_point(span.lo), -3.0)), beyond),
        (interval){0.0, 1.0});
}

static double exponential_draw(const model_noise *noise, gsl_rng *generator)
{
    (void)noise;
    return gsl_ran_exponential(generator, 1.0 / 3.0);
}

static double no_spacing(double z)
{
    return z < 0.1 ? NAN : -z;
}

TEST(side_traits, a_law_with_one_tail_is_sliced_soundly_at_any_spacing)
{
    noise_law law = {
        .standard = {0.0, INFINITY}, .draw = exponential_draw, .mass = exponential_mass};
    model *loop = trial_load_text("{'initial': {'x': 0}, 'noise': {'w': {'normal': [0, 1]}},"
                                  " 'next': {'x': 'w'}, 'fail': 'x > 1', 'horizon': 1}",
                                  NULL);
    for (size_t i = 0; i < 2; i++) {
        model_noise noise = loop->noises[0];
        law.spacing = i == 1 ? sin : NULL;
        law.spacing_inverse = i == 1 ? no_spacing : NULL;
        noise.law = &law;
        noise.low = interval_point(0.0);
        model changed = *loop;
        changed.noises = &noise;
        portfolio_result result = trial_run(&changed, trial_options(0, 1000000));
        const interval worst = result.tally.worst;
        CHECK(interval_contains(worst, exp(-3.0)) && (i == 1 || worst.hi - worst.lo < 0.01),
              "law %zu: [%g, %g]", i, worst.lo, worst.hi);
        portfolio_result_free(&result);
    }
    model_free(loop);
}
