/* Bounds on a box with some steps left, against closed forms. */
#include "partition/rig.h"
#include "random_systems/any_box.h"
#include "support/test.h"

#define SLIPPING                                                                                   \
    "'controller': {'controls': {'u': '0'}},"                                                      \
    "'faults': [{'kind': 'distort', 'set': {'u': '1'}, 'probability': 0.25}],"

/* The chance of at least `needed` slips in `steps`. */
static double slips(double needed, size_t steps)
{
    double tail = 0.0;
    double term = pow(0.75, (double)steps);
    for (size_t k = 0; k <= steps; k++) {
        tail += (double)k >= needed ? term : 0.0;
        term *= (double)(steps - k) / (double)(k + 1) / 3.0;
    }
    return tail;
}

typedef struct {
    const char *source;
    double (*truth)(double x, size_t steps); /* It rises with x. */
    interval live;                           /* Where runs are alive. */
    size_t horizon;
    double loss; /* The most that the bounds may add to the truth's range, on average. */
} example;

/* Returns what the bounds add on average, over boxes where runs can be. */
static double check_boxes(const rig *test, const example *given, test_random *random)
{
    enum {
        BOXES = 200
    };
    double loss = 0.0;
    for (int i = 0; i < 2 * BOXES; i++) {
        const bool reached = i < BOXES;
        const double lo = reached ? test_uniform(random, given->live.lo, given->live.hi)
                                  : test_uniform(random, -5.0, given->live.hi);
        const interval box = {lo, lesser(lo + test_uniform(random, 0, i % 3), given->live.hi)};
        const size_t steps = given->horizon == SIZE_MAX
                                 ? SIZE_MAX
                                 : test_below(random, given->horizon + (reached ? 0 : 3));
        const interval found = partition_method.bound(test->handle, &box, steps);
        const interval truth = {given->truth(box.lo, steps), given->truth(box.hi, steps)};
        CHECK(found.lo <= truth.lo + 1e-12 && truth.hi <= found.hi + 1e-12,
              "[%g, %g] for [%g, %g] on [%g, %g] with %zu steps", found.lo, found.hi, truth.lo,
              truth.hi, box.lo, box.hi, steps);
        loss += reached ? (truth.lo - found.lo + found.hi - truth.hi) / BOXES : 0.0;
    }
    return loss;
}

static interval no_peer(const void *context, const interval *box, size_t steps_left)
{
    (void)context;
    (void)box;
    (void)steps_left;
    return (interval){0.0, 1.0};
}

static void follow(const example *given)
{
    test_random random = {8};
    rig test;
    rig_open(&test, given->source, NULL, 1);
    test.budget.peers = &(method_peers){.bound = no_peer};
    double least = check_boxes(&test, given, &random);
    /* Short rounds end in every stage of a pass. */
    for (round_end end = ROUND_DONE;
         end == ROUND_DONE && test.state.work < 2000000 * given->horizon;) {
        end = rig_round(&test, 500 + test.state.work / 10);
        least = lesser(least, check_boxes(&test, given, &random));
    }
    CHECK(least <= given->loss, "the bounds add %g", least);
    rig_close(&test);
}

static double walk_truth(double x, size_t steps)
{
    return slips(floor(3.3 - x) + 1.0, steps);
}

TEST(partition_bound, each_number_of_steps_has_its_binomial_tail)
{
    follow(&(example){"{'initial': {'x': [0, 4]}," SLIPPING
                      "'next': {'x': 'x + u'}, 'fail': 'x > 3.3', 'horizon': 8}",
                      walk_truth,
                      {0.0, 3.29},
                      8,
                      1e-3});
}

TEST(partition_bound, a_cell_that_runs_reach_late_tells_nothing_false_of_earlier_steps)
{
    follow(&(example){"{'initial': {'x': [0, 1]}," SLIPPING
                      "'next': {'x': 'x + u'}, 'fail': 'x > 3.3', 'horizon': 8}",
                      walk_truth,
                      {0.0, 3.29},
                      8,
                      0.1});
}

static double long_truth(double x, size_t steps)
{
    return slips(75.0 - floor(x), steps);
}

TEST(partition_bound, steps_between_snapshots_lie_between_their_bounds)
{
    follow(&(example){"{'initial': {'x': [0, 75]}," SLIPPING
                      "'next': {'x': 'floor(x) + u + 0.5'}, 'fail': 'x >= 75', 'horizon': 300}",
                      long_truth,
                      {0.0, 74.0},
                      300,
                      0.05});
}

TEST(partition_bound, under_a_final_condition_other_steps_tell_nothing)
{
    rig test;
    rig_open(&test,
             "{'initial': {'x': [1, 2]}, 'next': {'x': 'x > 0 ? -1.5 : 1.5'},"
             "'final': 'x > 0', 'horizon': 600}",
             NULL, 1);
    rig_run(&test, 1e8, 0.0);
    size_t told = 0;
    for (size_t steps = 0; steps <= 600; steps++) {
        const interval found = partition_method.bound(test.handle, &(interval){1.5, 1.5}, steps);
        CHECK(interval_contains(found, (double)(steps % 2)), "with %zu steps", steps);
        told += found.hi - found.lo < 1e-6;
    }
    CHECK(told >= 100 && told < 600, "%zu numbers of steps have bounds", told);
    rig_close(&test);
}

/* Only the last three of its five steps move. */
static double timed_truth(double x, size_t steps)
{
    return walk_truth(x, steps < 3 ? steps : 3);
}

TEST(partition_bound, a_timed_model_is_read_at_the_step)
{
    follow(&(example){"{'initial': {'x': [0, 4]}," SLIPPING
                      "'next': {'x': 'x + (step >= 2 ? u : 0)'}, 'fail': 'x > 3.3', 'horizon': 5}",
                      timed_truth,
                      {0.0, 3.29},
                      5,
                      0.02});
}

TEST(partition_bound, an_endless_model_has_the_gamblers_ruin)
{
    rig test;
    rig_open(&test,
             "{'initial': {'x': [0, 4]}," SLIPPING "'next': {'x': 'x + 2 * u - 1'},"
             "'fail': 'x >= 5', 'reach': 'x < 0', 'horizon': 'inf'}",
             NULL, 1);
    double least = 1.0;
    for (int round = 0; round < 200 && rig_round(&test, 500 + test.state.work / 10) == ROUND_DONE &&
                        test.state.work < 50000000;
         round++) {
        const interval found = partition_method.bound(test.handle, &(interval){3.4, 3.6}, SIZE_MAX);
        CHECK(interval_contains(found, (81.0 - 1.0) / (729.0 - 1.0)), "[%g, %g]", found.lo,
              found.hi);
        least = lesser(least, found.hi - found.lo);
    }
    CHECK(least < 1e-4, "the gap stays at %g", least);
    rig_close(&test);
}

TEST(partition_bound, holds_on_random_systems)
{
    uint64_t first = 0;
    const uint64_t end = trial_seeds(&first, 100);
    size_t told = 0;
    for (uint64_t seed = first; seed < end; seed++) {
        told += any_box_check(&partition_method, seed + 3000000);
    }
    CHECK(told >= (end - first) / 2, "only %zu bounds could have been wrong", told);
}
