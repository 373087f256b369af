/* Each kind of model converges to its closed form, and is sound after every round. */
#include "partition/rig.h"
#include "support/test.h"

static void converge(const char *source, double (*truth)(const double *start), double gap)
{
    rig test;
    rig_open(&test, source, NULL, 1);
    rig_check(&test, truth);
    round_end end = ROUND_DONE;
    while (end == ROUND_DONE && rig_gap(&test) > gap && test.state.work < 300000000) {
        const double before = rig_gap(&test);
        end = rig_round(&test, 1000 + test.state.work / 3);
        rig_check(&test, truth);
        CHECK(rig_gap(&test) <= before + 1e-12, "the gap rose from %g", before);
    }
    CHECK(rig_gap(&test) <= gap, "the gap stays at %g", rig_gap(&test));
    rig_close(&test);
}

/* The chance of at least `needed` slips in `steps`. */
static double slips(double needed, int steps, double p)
{
    if (needed <= 0.0 || steps == 0) {
        return needed <= 0.0;
    }
    return p * slips(needed - 1.0, steps - 1, p) + (1.0 - p) * slips(needed, steps - 1, p);
}

static double walk_truth(const double *start)
{
    return slips(floor(3.3 - start[0]) + 1.0, 10, 0.1);
}

TEST(partition, a_walk_has_its_binomial_tail)
{
    converge("models/walk.json", walk_truth, 1e-6);
}

#define SLIPPING(probability)                                                                      \
    "'controller': {'controls': {'u': '0'}},"                                                      \
    "'faults': [{'kind': 'distort', 'set': {'u': '1'}, 'probability': " probability "}],"

static double range_truth(const double *start)
{
    return slips(floor(3.3 - start[0]) + 1.0, 6, 0.3);
}

TEST(partition, a_range_of_rates_converges_to_the_worst)
{
    converge("{'initial': {'x': [0, 4]}," SLIPPING("[0.1, 0.3]") "'next': {'x': 'x + u'},"
                                                                 "'fail': 'x > 3.3', 'horizon': 6}",
             range_truth, 1e-6);
}

TEST(partition, the_manuals_example_has_the_bounds_worked_out_there)
{
    rig test;
    rig_open(&test,
             "{'initial': {'x': [0, 4]}," SLIPPING("0.1") "'next': {'x': 'x + u'},"
                                                          "'fail': 'x > 4.5', 'horizon': 2}",
             NULL, 1);
    test.budget.cells = 5;
    REQUIRE(rig_run(&test, 1e9, 0.0) == ROUND_CELLS);
    const interval table[2][5] = {{{0, 0}, {0, 0}, {0, 0}, {0, 0.1}, {0.1, 1}},
                                  {{0, 0}, {0, 0}, {0, 0.01}, {0.01, 0.19}, {0, 1}}};
    for (size_t i = 0; i < 9; i++) {
        const interval cell = {(double)(i % 5), (double)(i % 5) + (i == 4 ? 2.0 : 1.0)};
        const interval found = partition_method.bound(test.handle, &cell, 1 + i / 5);
        const interval wanted = table[i / 5][i % 5];
        CHECK(fabs(found.lo - wanted.lo) + fabs(found.hi - wanted.hi) < 1e-6,
              "entry %zu is [%g, %g]", i, found.lo, found.hi);
    }
    rig_close(&test);
}

static double counter_truth(const double *start)
{
    return slips(ceil(5.0 - start[0] - start[2] - start[1]), 4, 0.25);
}

TEST(partition, integers_are_modes)
{
    converge("{'initial': {'n': [0, 2], 'x': [0.1, 0.9], 'm': [-1, 2]}, 'integers': ['n', "
             "'m']," SLIPPING("0.25") "'next': {'n': 'n + u', 'x': 'x', 'm': 'm'},"
                                      "'fail': 'n + m + x >= 5', 'horizon': 4}",
             counter_truth, 1e-9);
}

static double deadline_truth(const double *start)
{
    /* It gains 0, 1, 2 and 3 unless it slips, and needs 5.5. */
    double late = 0.0;
    for (unsigned slipped = 0; slipped < 8; slipped++) {
        double x = start[0];
        double chance = 1.0;
        for (unsigned k = 0; k < 3; k++) {
            x += (slipped >> k) & 1U ? 0.0 : k + 1.0;
            chance *= (slipped >> k) & 1U ? 0.25 : 0.75;
        }
        late += x >= 5.5 ? 0.0 : chance;
    }
    return late;
}

TEST(partition, a_timed_model_must_reach_by_the_horizon)
{
    converge("{'initial': {'x': [-1, 6]}," SLIPPING("0.25") "'next': {'x': 'x + step * (1 - u)'},"
                                                            "'reach': 'x >= 5.5', 'horizon': 4}",
             deadline_truth, 1e-6);
}

static double far_truth(const double *start)
{
    return start[0] * 1e12 + 6e-9 * 1e20 > 1.3e12;
}

TEST(partition, a_flat_start_finds_its_scale_and_its_domain)
{
    converge("{'initial': {'x': [0, 1], 'v': 0}, 'next': {'x': 'x * 1e3', 'v': 'v + 1.5e-9'},"
             "'final': 'x + 1e20 * v <= 1.3e12', 'horizon': 4}",
             far_truth, 1e-4);
}

static double noisy_truth(const double *start)
{
    return 0.5 * erfc((1.0 - start[0]) / (0.3 * sqrt(2.0) * sqrt(2.0)));
}

TEST(partition, normal_noise_is_sliced_as_finely_as_needed)
{
    converge("{'initial': {'x': [0, 1]}, 'noise': {'w': {'normal': [0, 0.3]}},"
             "'next': {'x': 'x + w'}, 'final': 'x <= 1', 'horizon': 2}",
             noisy_truth, 0.03);
}

static double hidden_worst_truth(const double *start)
{
    return start[0] > 0.25;
}

TEST(partition, the_worst_noise_is_found_inside_its_range)
{
    converge("{'initial': {'x': [0, 1]}, 'noise': {'w': {'range': [0, 1]}},"
             "'next': {'x': 'x + 0.75 - abs(w - 0.3)'}, 'fail': 'x > 1', 'horizon': 1}",
             hidden_worst_truth, 0.003);
}

static double slanted_truth(const double *start)
{
    return start[0] + 0.001 * start[1] * 3.0 > 1.0;
}

TEST(partition, axes_are_chosen_by_their_effect)
{
    /* Halving all four sides alike would need millions of cells. */
    converge("{'initial': {'x': [0, 1], 'v': [0, 100], 'a': [0, 1e6], 'b': [0, 1]},"
             "'next': {'x': 'x + 0.001 * v', 'v': 'v', 'a': '0.5 * a', 'b': '0.5 * b'},"
             "'fail': 'x > 1', 'horizon': 3}",
             slanted_truth, 0.005);
}

static double ruin_truth(const double *start)
{
    return (floor(start[0]) + 1.0) / 6.0;
}

TEST(partition, an_endless_walk_has_the_gamblers_ruin)
{
    converge("{'initial': {'x': [0, 4]}," SLIPPING(
                 "0.5") "'next': {'x': 'x + 2 * u - 1'},"
                        "'fail': 'x >= 5', 'reach': 'x < 0', 'horizon': 'inf'}",
             ruin_truth, 1e-4);
}

TEST(partition, a_softmax_converges)
{
    rig test;
    rig_open(&test, "models/cruise_faulty.json", NULL, 1);
    rig_run(&test, 2e8, 0.003);
    CHECK(rig_gap(&test) <= 0.003, "the gap stays at %g", rig_gap(&test));
    CHECK(test.state.tally.worst.lo > 0.0, "no risk is proved");
    rig_close(&test);
}
