/* The probabilities that noisy sensors give an argmax's actions, against closed forms. */
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "base/array.h"
#include "random_systems/trial.h"
#include "system/step.h"

/* With s the sum of the two inputs, action 1 wins above 1, action 2 below -1, and 0 between. */
static const char network[] = "1,2,3,3,\n2,3,\n0,\n-1e9,-1e9,\n1e9,1e9,\n0,0,0,\n1,1,1,\n"
                              "0,0,\n1,1,\n-1,-1,\n0,\n-1,\n-1,\n";

typedef struct {
    const char *noise, *inputs;
    double (*above)(double level); /* The probability that s - x exceeds the level. */
    double slack;                  /* How much wider than the truth's range a bound may be. */
} sensor;

static model *load_sensor(const char *noise, const char *inputs)
{
    FILE *stream = fopen(test_path("sum.nnet"), "w");
    REQUIRE(stream != NULL && fputs(network, stream) >= 0 && fclose(stream) == 0);
    char text[2048];
    snprintf(text, sizeof text,
             "{'initial': {'x': [-2, 2]}, 'noise': {%s}, 'controller': {'network': '%s',"
             " 'inputs': [%s], 'select': 'argmax'}, 'actions': [{'name': 'a', 'set': {'u': 0}},"
             " {'name': 'b', 'set': {'u': 9}}, {'name': 'c', 'set': {'u': -9}}],"
             " 'next': {'x': 'x + u'}, 'fail': 'x > 5', 'horizon': 1}",
             noise, test_path("sum.nnet"), inputs);
    return trial_load_text(text, NULL);
}

/* Each action's probability on the cell; the tails, which are no action's, widen them all. */
static void bound_actions(interval found[3], stepper *system, interval cell, unsigned detail)
{
    const step_fork fork = step_advance(system, step_start(system, &cell, 0, detail));
    REQUIRE(fork.kind == FORK_RANDOM);
    double tails = 0.0;
    for (size_t i = 0; i < fork.count; i++) {
        if (fork.branches[i].label < 3) {
            found[fork.branches[i].label] = fork.probability[i];
        } else {
            tails += fork.probability[i].hi;
        }
    }
    for (size_t i = 0; i < 3; i++) {
        found[i].hi += tails;
    }
}

static void check_cell(const sensor *known, stepper *system, interval cell)
{
    interval found[3] = {{0}};
    bound_actions(found, system, cell, 2);
    const double up[2] = {known->above(1.0 - cell.lo), known->above(1.0 - cell.hi)};
    const double down[2] = {1.0 - known->above(-1.0 - cell.hi), 1.0 - known->above(-1.0 - cell.lo)};
    const double middle = 1.0 - up[0] - down[1];
    CHECK(found[0].lo <= middle + 1e-12 && middle - 1e-12 <= found[0].hi,
          "%s at %g: %g in [%g, %g]", known->inputs, cell.lo, middle, found[0].lo, found[0].hi);
    for (size_t action = 1; action < 3; action++) {
        const double *truth = action == 1 ? up : down;
        const double excess[2] = {truth[0] - found[action].lo, found[action].hi - truth[1]};
        CHECK(fmin(excess[0], excess[1]) >= -1e-12 && fmax(excess[0], excess[1]) <= known->slack,
              "%s, %s on [%g, %g]: action %zu has [%g, %g], not [%g, %g]", known->noise,
              known->inputs, cell.lo, cell.hi, action, found[action].lo, found[action].hi, truth[0],
              truth[1]);
    }
}

static double normal(double level)
{
    return gsl_cdf_gaussian_Q(level - 0.1, 0.7);
}

static double uniform(double level)
{
    return gsl_cdf_flat_Q(level, -2.0, 1.0);
}

static double two_normals(double level)
{
    return gsl_cdf_gaussian_Q(level, 0.5);
}

static double folded_normal(double level)
{
    return level < 0.0 ? 1.0 : 2.0 * gsl_cdf_ugaussian_Q(level);
}

static double cubed_uniform(double level)
{
    return gsl_cdf_flat_Q(cbrt(level), -2.0, 1.0);
}

static double glitch(double level)
{
    return level < 0.0 ? 1.0 : level < 9.0 ? 0.3 : 0.0;
}

TEST(sensor_noise, the_actions_have_the_probabilities_of_the_law)
{
    static const sensor cases[] = {
        {"'w': {'normal': [0.1, 0.7]}", "'x + w', '0'", normal, 1e-7},
        {"'w': {'uniform': [-1, 2]}", "'x', '-w'", uniform, 1e-7},
        {"'w': {'normal': [0, 0.3]}, 'v': {'normal': [0, 0.4]}", "'x + w', 'v'", two_normals, 0.03},
        {"'w': {'normal': [0, 1]}", "'x', 'abs(w)'", folded_normal, 0.01},
        {"'w': {'uniform': [-2, 1]}", "'x', 'w^3'", cubed_uniform, 0.02},
        {"'w': {'uniform': [0, 1]}", "'x', 'w < 0.3 ? 9 : 0'", glitch, 5e-3},
    };
    test_random random = {7};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = load_sensor(cases[i].noise, cases[i].inputs);
        stepper *system = stepper_new(loop, &(step_options){0});
        REQUIRE(system != NULL);
        for (size_t k = 0; k < 60; k++) {
            const double x = test_uniform(&random, -2.0, 2.0);
            check_cell(&cases[i], system, (interval){x, x + 0.005 * (double)(k % 3)});
        }
        stepper_free(system);
        model_free(loop);
    }
}

static interval worst_from_zero(const char *noise)
{
    static const char *const start[] = {"x=0"};
    model *whole = load_sensor(noise, "'x + w', '0'");
    model *loop = NULL;
    const model_overrides overrides = {.initial = start, .initial_count = 1};
    REQUIRE(model_reload(&loop, whole, &overrides, NULL) == SMALTO_OK);
    analysis_options options = trial_options(TRIAL_WAYS - 1, 20000000);
    options.precision = 0.0;
    portfolio_result result = trial_run(loop, options);
    const interval worst = result.tally.worst;
    portfolio_result_free(&result);
    model_free(loop);
    model_free(whole);
    return worst;
}

TEST(sensor_noise, a_misreading_by_eight_deviations_is_resolved)
{
    const interval worst = worst_from_zero("'w': {'normal': [0, 0.125]}");
    const double truth = gsl_cdf_ugaussian_Q(8.0);
    CHECK(worst.lo <= truth && truth <= worst.hi && worst.hi <= 1.01 * worst.lo,
          "%g is not tightly in [%g, %g]", truth, worst.lo, worst.hi);
}

TEST(sensor_noise, a_noise_that_cannot_mislead_leaves_exactly_zero)
{
    static const char *const noises[] = {"'w': {'normal': [0.1, 0]}",
                                         "'w': {'uniform': [-3, 0.99]}"};
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        const interval worst = worst_from_zero(noises[i]);
        CHECK(worst.hi == 0.0, "%s gives up to %g", noises[i], worst.hi);
    }
}
