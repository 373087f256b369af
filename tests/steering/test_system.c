/* One step of a set holds whatever its steering proposes: ODEs, and noise that is summed out. The
 * random systems have neither. */
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdio.h>

#include "base/array.h"
#include "random_systems/trial.h"
#include "steering/dice.h"
#include "system/step.h"

/* Hulls where the runs land, and notes whether any may fail. False if some are unknown. */
static bool follow(interval *landed, bool *may_fail, stepper *system, state_set *runs)
{
    const step_fork fork = step_advance(system, runs);
    if (fork.kind == FORK_LANDED) {
        *landed = interval_hull(*landed, state_set_forms(runs)[0]->range);
    }
    *may_fail |= fork.kind == FORK_FAILED;
    bool known = fork.kind != FORK_UNKNOWN;
    for (size_t i = 0; i < fork.count; i++) {
        known &= follow(landed, may_fail, system, fork.branches[i].next);
    }
    return known;
}

TEST(steering, an_ode_stays_enclosed)
{
    enum {
        TRIALS = 3000
    };
    const struct {
        const char *rate, *fail;
        double start, end; /* `end` is at the time 1; NaN if the run fails before. */
    } cases[] = {
        {"-x", "x > 9", 1, exp(-1)},
        {"x^2", "x > 9", 0.5, 1},
        {"x * log(x)", "x > 90", 2, pow(2, exp(1))},
        {"sin(x)", "x > 9", 1, 2 * atan(tan(0.5) * exp(1))},
        {"t^12", "x > 9", 0, 1.0 / 13},
        {"abs(t - 0.3)", "x > 9", 0, 0.29},
        {"2 * abs(x)", "x > 9", 0x1p-7, 0x1p-7 * exp(2)},
        {"max(3 * x, 3 * x + t - 2)", "x > 90", 1, exp(3)},
        {"x < 0.3 ? 1 : 2", "x > 9", 0, 1.7},
        {"sqrt(t)", "x > 9", 0, 2.0 / 3},
        /* The first terms of the series show nothing of the switch. */
        {"x > 0.5 ? 10 : 3 * t^2", "x > 9", 0, 10.5 - 10 * cbrt(0.5)},
        {"1 - 3 * t", "x > 0.1666", 0, NAN},
        {"1", "abs(x - 0.37) < 1e-6", 0, NAN},
    };
    size_t informative = 0;
    for (size_t seed = 0; seed < TRIALS; seed++) {
        const size_t i = seed % COUNT_OF(cases);
        char text[300];
        (void)snprintf(text, sizeof text,
                       "{'initial': {'x': 0}, 'ode': {'x': '%s'}, 'period': 1, 'fail': '%s',"
                       " 'horizon': 1}",
                       cases[i].rate, cases[i].fail);
        dice_seed(seed);
        model *loop = trial_load_text(text, NULL);
        stepper *system = stepper_new(loop, &(step_options){.long_lived = dice_chance(0.5)});
        REQUIRE(system != NULL);
        stepper_allow(system, 2000000);
        const interval box = {cases[i].start - (dice_chance(0.5) ? 0.0 : 0.01), cases[i].start};
        interval landed = {INFINITY, -INFINITY};
        bool may_fail = false;
        if (follow(&landed, &may_fail, system, step_start(system, &box, 0, 0))) {
            const double end = cases[i].end;
            CHECK(isnan(end) ? may_fail : landed.lo - 1e-13 <= end && end <= landed.hi + 1e-13,
                  "seed %zu: %s ends at %.17g, not in [%.17g, %.17g]", seed, cases[i].rate, end,
                  landed.lo, landed.hi);
            informative += landed.hi - landed.lo < 0.3;
        }
        stepper_free(system);
        model_free(loop);
    }
    CHECK(informative > TRIALS / 5, "only %zu results could have been wrong", informative);
}

static double normal_above(double level)
{
    return gsl_cdf_gaussian_Q(level - 0.1, 0.7);
}

static double two_normals_above(double level)
{
    return gsl_cdf_gaussian_Q(level, 0.5);
}

static double cubed_uniform_above(double level)
{
    return gsl_cdf_flat_Q(cbrt(level), -2.0, 1.0);
}

/* Action 1 wins where the network's input is above 1, action 2 below -1, and 0 between. */
static model *load_sensor(const char *noise, const char *input)
{
    static const char network[] =
        "1,1,3,3,\n1,3,\n0,\n-1e9,\n1e9,\n0,0,\n1,1,\n0,\n1,\n-1,\n0,\n-1,\n-1,\n";
    FILE *stream = fopen(test_path("sum.nnet"), "w");
    REQUIRE(stream != NULL && fputs(network, stream) >= 0 && fclose(stream) == 0);
    char text[2048];
    (void)snprintf(text, sizeof text,
                   "{'initial': {'x': [-2, 2]}, 'noise': {%s}, 'controller': {'network': '%s',"
                   " 'inputs': ['%s'], 'select': 'argmax'}, 'actions': [{'name': 'a'},"
                   " {'name': 'b'}, {'name': 'c'}], 'next': {'x': 'x + action'}, 'fail': 'x > 9',"
                   " 'horizon': 1}",
                   noise, test_path("sum.nnet"), input);
    return trial_load_text(text, NULL);
}

TEST(steering, summed_noise_keeps_the_probabilities_of_its_law)
{
    enum {
        TRIALS = 400
    };
    static const struct {
        const char *noise, *input;
        double (*above)(double level); /* The probability that the input exceeds x by this. */
    } cases[] = {
        {"'w': {'normal': [0.1, 0.7]}", "x + w", normal_above},
        {"'w': {'normal': [0, 0.3]}, 'v': {'normal': [0, 0.4]}", "x + w + v", two_normals_above},
        {"'w': {'uniform': [-2, 1]}", "x + w^3", cubed_uniform_above},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = load_sensor(cases[i].noise, cases[i].input);
        size_t informative = 0;
        for (size_t seed = 0; seed < TRIALS; seed++) {
            dice_seed(seed);
            stepper *system = stepper_new(loop, &(step_options){0});
            REQUIRE(system != NULL);
            const double x = dice_uniform(-2.0, 2.0);
            const interval box = {x, x + dice_scale(0.0, 0.1)};
            const step_fork fork =
                step_advance(system, step_start(system, &box, 0, (unsigned)seed % 3));
            REQUIRE(fork.kind == FORK_RANDOM);
            interval found[5] = {{0}}; /* The last is the tails', which may be any action's. */
            for (size_t k = 0; k < fork.count; k++) {
                found[fork.branches[k].label] = fork.probability[k];
            }
            const double up = cases[i].above(1.0 - x), down = 1.0 - cases[i].above(-1.0 - x);
            const double truth[] = {1.0 - up - down, up, down};
            for (size_t k = 0; k < 3; k++) {
                CHECK(found[k].lo - 1e-12 <= truth[k] &&
                          truth[k] <= found[k].hi + found[4].hi + 1e-12,
                      "%s, seed %zu: %g is not in [%g, %g]", cases[i].input, seed, truth[k],
                      found[k].lo, found[k].hi);
            }
            informative += found[0].lo + found[1].lo + found[2].lo > 0.05;
            stepper_free(system);
        }
        CHECK(informative > TRIALS / 20, "%s: only %zu could have been wrong", cases[i].input,
              informative);
        model_free(loop);
    }
}
