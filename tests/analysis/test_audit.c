/* The audit refutes wrong bounds, and leaves right ones alone however rounding treats its runs. */
#include <math.h>
#include <string.h>

#include "analysis/audit/hypothesis.h"
#include "base/array.h"
#include "model/toy.h"
#include "support/json.h"

enum {
    WORK = 10000000
};

/* The walker fails at its third slip in four steps. */
#define SLIPS(rate) "'faults': [{'kind': 'replace', 'with': 'up', 'probability': " rate "}]"
#define THREE_SLIPS 0.3125

static smalto_error audit_bounds(const char *members, interval bounds)
{
    model *loop = toy_load(members, NULL);
    interval box[4];
    REQUIRE(loop->variable_count <= COUNT_OF(box));
    cells_initial_box(box, loop);
    const cell_map map = {loop->state_count, 1, box, &bounds};
    const audit_claims claims = {
        .loop = loop, .tour = audit_tour_map, .source = &map, .cell_count = 1, .worst = {0, 1}};
    audit_tally tally = {0};
    smalto_error error = {0};
    (void)audit_run(&tally, &claims, &(audit_options){WORK, 2, NULL}, &error);
    CHECK(tally.runs > 0 || bounds.hi == 1, "%s", members);
    (void)invariant_begin(NULL);
    model_free(loop);
    return error;
}

static void expect_refuted(const char *members, interval bounds, const char *words)
{
    const smalto_error error = audit_bounds(members, bounds);
    CHECK(error.status == SMALTO_ERR_INTERNAL && strstr(error.message, words) != NULL,
          "%s, %g to %g: \"%s\"", members, bounds.lo, bounds.hi, error.message);
}

static void expect_upheld(const char *members, interval bounds)
{
    const smalto_error error = audit_bounds(members, bounds);
    CHECK(error.status == SMALTO_OK, "%s: %s", members, error.message);
}

TEST(audit, refutes_bounds_that_the_counts_make_unlikely)
{
    expect_upheld(SLIPS("0.5"), interval_point(THREE_SLIPS));
    expect_refuted(SLIPS("0.5"), (interval){0, 0.25}, "at most 0.25. One of them started at x = 0");
    expect_refuted(SLIPS("0.5"), (interval){0.375, 1}, "did not fail");
    expect_refuted(SLIPS("0.1"), (interval){0, 0}, "1 of ");
    expect_refuted(SLIPS("0.1"), (interval){0, 1e-5}, "failed");
    expect_refuted(SLIPS("0.9"), (interval){1, 1}, "at least 1");
}

/* Over the whole cell, 1 run in 200 fails. */
TEST(audit, follows_up_a_start_that_is_worse_than_its_cell)
{
    expect_refuted("'initial': {'x': [0, 1]}, 'fail': 'abs(x - 0.5) < 0.0025'",
                   (interval){0, 0.002}, "failed");
}

TEST(audit, sees_every_way_to_fail)
{
    static const char *const failing[] = {
        "'reach': 'x > 1'",
        "'final': 'x > 1'",
        "'next': {'x': 'log(x - 1)'}",
        "'horizon': 'inf', 'next': {'x': 'x + 0.11'}",
        "'horizon': 1000000000, 'next': {'x': 'x + 0.11'}",
        "'initial': {'n': 0}, 'integers': ['n'], 'next': {'n': 'n + 1'}, 'fail': 'n == 3'",
        ("'fail': 'x > 0.9', 'horizon': 1, " TOY_ODE("'x': '3 * cos(3 * t)'")),
    };
    for (size_t i = 0; i < COUNT_OF(failing); i++) {
        expect_refuted(failing[i], (interval){0, 0}, "failed");
        expect_upheld(failing[i], (interval){1, 1});
    }
}

TEST(audit, tests_no_lower_bound_on_what_it_cannot_simulate)
{
    static const char *const certain[] = {
        SLIPS("[0, 1]"),
        "'noise': {'w': {'range': [-1, 1]}}, 'next': {'x': 'x + w'}",
        "'horizon': 'inf', 'next': {'x': 'x + 0.0011'}",
        "'horizon': 1000000000, 'next': {'x': 'x + 1.1e-8'}",
    };
    for (size_t i = 0; i < COUNT_OF(certain); i++) {
        expect_upheld(certain[i], (interval){1, 1});
    }
    expect_refuted(SLIPS("[0, 1]"), (interval){0, 0.25}, "failed");
}

/* In each of these the run in doubles ends otherwise than the true one. */
TEST(audit, a_run_that_grazes_is_no_evidence)
{
    static const struct {
        const char *members;
        double truth;
    } cases[] = {
        {"'fail': 'step * 0.1 + 0.2 > 0.3', 'horizon': 1", 0},
        {"'fail': 'step * 0.1 + 0.2 == 0.3'", 1},
        {"'next': {'x': 'x + 0.1'}, 'fail': 'x > 0.3', 'horizon': 3", 0},
        {"'next': {'x': 'x + 0.1'}, 'fail': 'x >= 1', 'horizon': 10", 1},
        {"'next': {'x': 'x + 0.1'}, 'fail': 'floor(x) > 0.5', 'horizon': 10", 1},
        {"'next': {'x': 'x + 0.1'}, 'fail': 'sqrt(0.3 - x) > 5', 'horizon': 3", 0},
        {"'next': {'x': 'x + 0.1'}, 'final': 'mod(x, 1) < 0.5', 'horizon': 10", 0},
        {"'next': {'x': 'step < 2 ? x + 0.1 * (step + 1) : x - 0.3'}, 'final': 'x <= 0', "
         "'horizon': 3",
         0},
        {"'next': {'x': 'exp(x + 1000) / exp(x + 1000)'}", 0},
        /* The true run stays at 0.7; rounding is multiplied by 11 in each step. */
        {"'initial': {'x': 0.7}, 'next': {'x': '11 * x - 7'}, 'fail': 'abs(x) > 1', 'horizon': 40",
         0},
        {"'controller': {'network': 'net.nnet', 'inputs': ['1', '1 + 1e-20 * (x + 1)'], "
         "'select': 'argmax'}, " TOY_TWO_ACTIONS,
         1},
        {"'fail': 'x > 1', 'horizon': 2, " TOY_ODE("'x': 'cos(t)'"), 0},
        {"'initial': {'x': 0.3}, 'fail': 'x < -1e-9', 'horizon': 1, " TOY_ODE("'x': '-sign(x)'"),
         0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = toy_load(cases[i].members, NULL);
        CHECK(run_is_failure(toy_run(NULL, loop, 1)) == (cases[i].truth == 0),
              "%s is simulated rightly", cases[i].members);
        model_free(loop);
        expect_upheld(cases[i].members, interval_point(cases[i].truth));
    }
}

TEST(audit, aims_at_the_boldest_cells_of_every_size)
{
    enum {
        SMALL = 100
    };
    model *loop = toy_load("'initial': {'x': [0, 2]}", NULL);
    interval boxes[3 + SMALL] = {{0, 0.5}, {0.5, 1}, {1, 1.5}};
    interval bounds[3 + SMALL] = {{0, 1}, {0, 0.3}, {0, 0}};
    for (size_t i = 0; i < SMALL; i++) {
        boxes[3 + i] = (interval){1.5 + (double)i * 1e-9, 1.5 + (double)(i + 1) * 1e-9};
    }
    const cell_map map = {1, COUNT_OF(boxes), boxes, bounds};
    const audit_claims claims = {.loop = loop,
                                 .tour = audit_tour_map,
                                 .source = &map,
                                 .cell_count = map.count,
                                 .worst = {0, 1}};
    audit_targets targets;
    REQUIRE(targets_choose(&targets, &claims));
    size_t runs[4] = {0};
    for (uint64_t run = 0; run < 1000; run++) {
        runs[(size_t)(2 * targets.cells.boxes[targets_at(&targets, run)].lo)]++;
    }
    CHECK(runs[0] == 0 && runs[1] > 0 && runs[2] > 5 * runs[1] && runs[3] > runs[2],
          "%zu %zu %zu %zu", runs[0], runs[1], runs[2], runs[3]);
    targets_free(&targets);
    model_free(loop);
}

TEST(audit, chance_is_a_tight_bound_on_the_binomial_tail)
{
    test_random random = {5};
    for (size_t round = 0; round < 300; round++) {
        const size_t runs = 1 + test_below(&random, 60);
        const size_t hits = test_below(&random, runs + 1);
        const double p = pow(10, test_uniform(&random, -4, -0.01));
        double term = pow(p, (double)runs);
        double tail = term;
        for (size_t k = runs; k > hits; k--) {
            term *= (double)k / (double)(runs - k + 1) * (1 - p) / p;
            tail += term;
        }
        const double chance = hypothesis_p_value(hits, runs, p);
        CHECK(chance >= tail * (1 - 1e-9) &&
                  chance <= tail * sqrt(2.0 * (double)runs) * 1.001 + (tail > 0.2),
              "%zu of %zu at %g: %g, not %g", hits, runs, p, chance, tail);
    }
}

TEST(audit, takes_a_twentieth_of_the_work_with_any_threads)
{
    static const char *const commands[][3] = {
        {"verify", "models/pendulum.json", "--aim=gap"},
        {"tolerance", "models/cartpole_tight.json", "--vary=p=0:0.5"},
        {"shield", "models/pendulum.json", "--aim=gap"}};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *const *words = commands[i];
        const char *one =
            RUN_SMALTO(words[0], words[1], words[2], "--work=0.15", "--json", "--threads=1").out;
        const char *two =
            RUN_SMALTO(words[0], words[1], words[2], "--work=0.15", "--json", "--threads=2").out;
        CHECK(number(one, "audit.runs") > 100 &&
                  number(one, "audit.runs") == number(two, "audit.runs") &&
                  number(one, "audit.work") <= 0.05 * number(one, "work"),
              "%s", one);
    }
}
