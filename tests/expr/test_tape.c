#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "expr/fixture.h"
#include "support/test.h"

typedef struct {
    const char *text;
    interval x;
    const char *runs;
} run_case;

/* Checks each run's outcome and range, with y in [-1, 1], z at 3 and c open. A run is written as
 * "undefined", a point or a range, with a `?` if it is partial. */
static void check_runs(const run_case *cases, size_t count, size_t limit)
{
    for (const run_case *wanted = cases; wanted < cases + count; wanted++) {
        expr_fixture fixture = fixture_open();
        const tape *code = fixture_compile(&fixture, wanted->text);
        const interval box[] = {wanted->x, {-1.0, 1.0}, {3.0, 3.0}, {0.0, 1.0}};
        for (size_t slot = 0; slot < FIXTURE_SLOTS; slot++) {
            fixture_set(&fixture, slot, box[slot]);
        }
        char runs[400] = "";
        FILE *stream = fmemopen(runs, sizeof runs - 1, "w");
        REQUIRE(stream != NULL);
        tape_forks forks = {.limit = limit};
        do {
            const affine *result = NULL;
            const tape_outcome outcome =
                tape_run_set(&result, code, fixture.sets, &forks, fixture.space);
            if (outcome == TAPE_UNDEFINED) {
                fputs(" undefined", stream);
            } else if (interval_is_point(result->range)) {
                fprintf(stream, " %.17g", result->range.lo + 0.0);
            } else {
                fprintf(stream, " [%g,%g]", round(100 * result->range.lo) / 100 + 0.0,
                        round(100 * result->range.hi) / 100 + 0.0);
            }
            fputs(outcome == TAPE_PARTIAL ? "?" : "", stream);
        } while (tape_forks_advance(&forks));
        fclose(stream);
        CHECK(strcmp(runs + 1, wanted->runs) == 0, "%s gave%s", wanted->text, runs);
        fixture_close(&fixture);
    }
}

TEST(expr, comparisons_are_decided_where_they_can_be)
{
    static const run_case cases[] = {
        {"x > 3", {2, 3}, "0"},
        {"x <= 3", {2, 3}, "1"},
        {"x >= 3", {2, 3}, "1 0"},
        {"x <= 0 && x >= 0 && x == 0", {0, 0}, "1"},
        {"x - x == 0 && x <= x", {-1, 1}, "1"},
        {"x + y < y + x + 0.001", {-1, 1}, "1"},
        {"x / 3 == 2 && x * (1/3) == 2 && x / 0.1 == 60", {6, 6}, "1"},
        {"z * 0.1 >= 0.3 && 0.3 == 0.1 * z", {0, 0}, "1"},
        {"x * 0.1 + z / 3", {10, 10}, "2"},
    };
    check_runs(cases, COUNT_OF(cases), TAPE_MAX_FORKS);
}

TEST(expr, only_needed_comparisons_fork_and_only_once)
{
    static const run_case cases[] = {
        {"z > 0 || x > 0", {-1, 1}, "1"},
        {"z < 0 ? (x > 0 ? 1 : 2) : 3", {-1, 1}, "3"},
        {"x > 0 && y > 0", {-1, 1}, "0 0 1"},
        {"(x > y ? 1 : 0) + (x <= y ? 10 : 0) + (y < x ? 100 : 0)", {-1, 1}, "10 101"},
        {"x > y && (x == y || x < y)", {-1, 1}, "0 0"},
        {"x > 0.5 ? (x > 0 ? 1 : 2) : 3", {-1, 1}, "3 1"},
        {"x == 1 ? 5 * x : 0", {0, 3}, "0 5"},
        {"c ? (x > 0 ? 1 : 2) : 3", {-1, 1}, "[1,3]"},
    };
    check_runs(cases, COUNT_OF(cases), TAPE_MAX_FORKS);
}

TEST(expr, past_the_limit_a_run_covers_both_sides)
{
    static const run_case cases[] = {
        {"x > 0 ? (y > 0 ? 1 : 2) : 3", {-1, 1}, "3 [1,2]"},
        {"x > 0 && y > 0", {-1, 1}, "0 [0,1]"},
        {"x > 0 && y > 0 && z < 0", {-1, 1}, "0 0"},
        {"floor(x)", {0.5, 2.5}, "[0,2]"},
        {"x > 0 ? (y > 0 ? log(-z) : 2) : 3", {-1, 1}, "3 2?"},
        {"x > 0 ? (y > 0 ? log(-z) : 1 + log(-z)) : 3", {-1, 1}, "3 undefined"},
    };
    check_runs(cases, COUNT_OF(cases), 1);
}

TEST(expr, jumps_fork_into_exact_pieces)
{
    static const run_case cases[] = {
        {"floor(x)", {-1.5, 2}, "2 1 0 -1 -2"},
        {"floor(x)", {0, 100}, "[0,100]"},
        {"x - floor(x)", {0.75, 1.5}, "[0,0.5] [0.75,1]"},
        {"sign(x)", {-1, 1}, "0 -1 1"},
        {"sign(x)", {0, 1}, "0 1"},
        {"x != 0 ? sign(x) : 7", {-1, 1}, "-1 1 7"},
        {"mod(x, 2)", {1.5, 2.25}, "[0,0.25] [1.5,2]"},
        {"mod(x, -2)", {1.5, 2.25}, "[-0.5,0] [-2,-1.75]"},
        {"mod(x, 2)", {0, 100}, "[0,2]"},
        {"mod(floor(x), 2)", {2.5, 3.5}, "1 0"},
    };
    check_runs(cases, COUNT_OF(cases), TAPE_MAX_FORKS);
}

TEST(expr, a_guarded_function_is_defined)
{
    static const run_case cases[] = {
        {"x > 0 ? log(x) : 0", {-1, 1}, "0 [-inf,0]"},
        {"x >= 0 ? sqrt(x) : 0", {-1, 4}, "[0,2] 0"},
        {"x != 0 ? 1/x : 0", {-1, 1}, "[-inf,inf] 0"},
        {"x > 1 ? log(x - 1) : 0", {0, 2}, "0 [-inf,0]"},
        {"x >= y ? sqrt(x - y) : 0", {0, 3}, "[0,2] 0"},
        {"abs(x) > 1e-6 ? atan(y / x) : 0", {-1, 1}, "0 [-1.57,1.57]"},
        {"x == 0 ? 0 : atan(1 / x^2)", {-1, 1}, "[0.79,1.57] 0"},
        {"abs(x) <= 1 ? asin(x) : 0", {-2, 2}, "[-1.57,1.57] 0"},
        {"x > 0 ? x^-0.5 : 0", {-1, 1}, "0 [1,inf]"},
        /* These guards are too weak. */
        {"x >= 0 ? log(x) : 0", {-1, 1}, "[-inf,0]? 0"},
        {"x != 0 ? sqrt(x) : 0", {-1, 1}, "[0,1]? 0"},
        {"x != y ? 1/x : 0", {0, 1}, "[1,inf]? 0"},
        {"x > 0 ? 1 : log(x)", {-1, 1}, "undefined 1"},
    };
    check_runs(cases, COUNT_OF(cases), TAPE_MAX_FORKS);
}

TEST(expr, guards_bound_each_piece_on_both_sides)
{
    expr_fixture fixture = fixture_open();
    const tape *code = fixture_compile(&fixture, "floor(4 * x)");
    fixture_set(&fixture, 0, (interval){-1.0, 0.875});
    const affine *x = fixture.sets[0];
    tape_forks forks = {.limit = 3};
    size_t runs = 0;
    do {
        const affine *cell = NULL;
        REQUIRE(tape_run_set(&cell, code, fixture.sets, &forks, fixture.space) == TAPE_DEFINED);
        interval allowed = x->range;
        for (size_t i = 0; i < forks.count; i++) {
            const affine *guard = forks.guard[i];
            const double border =
                x->centre - x->term[0] * (guard->centre + guard->error) / guard->term[0];
            allowed = interval_meet(allowed, guard->term[0] > 0.0 ? (interval){border, 1.0}
                                                                  : (interval){-1.0, border});
        }
        CHECK(fabs(allowed.lo - cell->centre / 4) < 1e-12 &&
                  fabs(allowed.hi - fmin((cell->centre + 1) / 4, 0.875)) < 1e-12,
              "cell %g is [%g, %g]", cell->centre, allowed.lo, allowed.hi);
        runs++;
    } while (tape_forks_advance(&forks));
    CU_ASSERT_EQUAL(runs, 8);
    fixture_close(&fixture);
}

TEST(expr, a_bound_on_a_magnitude_has_a_sloped_guard)
{
    expr_fixture fixture = fixture_open();
    const tape *code = fixture_compile(&fixture, "abs(x) > 2");
    fixture_set(&fixture, 0, (interval){-3.0, -1.0});
    tape_forks forks = {.limit = 1};
    const affine *result = NULL;
    REQUIRE(tape_run_set(&result, code, fixture.sets, &forks, fixture.space) == TAPE_DEFINED);
    REQUIRE(forks.count == 1 && forks.guard[0]->count == 1);
    CHECK(result->range.hi == 0.0 && forks.guard[0]->term[0] == 1.0 &&
              forks.guard[0]->error < 1e-12,
          "the guard is not x + 2");
    fixture_close(&fixture);
}

TEST(expr, an_arm_not_taken_costs_nothing)
{
    expr_fixture fixture = fixture_open();
    const tape *code = fixture_compile(&fixture, "x > 0 ? 1 : sin(cos(sin(cos(sin(cos(x))))))");
    size_t lengths[2];
    for (size_t side = 0; side < 2; side++) {
        const affine *result = NULL;
        fixture_set(&fixture, 0, interval_point((double)side));
        REQUIRE(tape_run_set(&result, code, fixture.sets, NULL, fixture.space) == TAPE_DEFINED);
        lengths[side] = tape_latest_length(fixture.space);
    }
    CHECK(lengths[0] >= tape_length(code) && lengths[1] == 3, "%zu and %zu", lengths[0],
          lengths[1]);
    fixture_close(&fixture);
}

TEST(expr, no_operation_hides_a_missing_value)
{
    static const char *const texts[] = {
        "log(x) > 0",
        "log(x) != 0",
        "!(log(x) < 0)",
        "log(x) < 0 ? 1 : 1",
        "0 * log(x)",
        "min(log(x), 1)",
        "max(1, log(x))",
        "log(x) - log(x)",
        "log(x)^0",
        "1^log(x)",
        "sign(log(x))",
        "atan(1 / (x + 1))",
        "x^0.5",
        "mod(1, x + 1)",
        "exp(log(x + 1))",
        "tanh((x + 1)^-1)",
        "z > 0 ? (z > 1 ? log(x) : 0) + 1 : log(x)",
    };
    const double slots[FIXTURE_SLOTS] = {-1.0, 0.0, 3.0, 1.0};
    expr_fixture fixture = fixture_open();
    for (size_t slot = 0; slot < FIXTURE_SLOTS; slot++) {
        fixture_set(&fixture, slot, interval_point(slots[slot]));
    }
    double value = 0.0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const tape *code = fixture_compile(&fixture, texts[i]);
        const affine *set = NULL;
        CHECK(tape_run_point(&value, code, slots, fixture.space) == TAPE_UNDEFINED &&
                  tape_run_set(&set, code, fixture.sets, NULL, fixture.space) == TAPE_UNDEFINED,
              "%s", texts[i]);
    }
    const double broken[FIXTURE_SLOTS] = {NAN, INFINITY, 3.0, NAN};
    static const char *const unsafe[] = {"x > 0", "y - y > 0", "c", "c && z > 0", "min(x, z)"};
    for (size_t i = 0; i < COUNT_OF(unsafe); i++) {
        const tape *code = fixture_compile(&fixture, unsafe[i]);
        CHECK(tape_run_point(&value, code, broken, fixture.space) == TAPE_UNDEFINED, "%s",
              unsafe[i]);
    }
    fixture_close(&fixture);
}

TEST(expr, a_shared_value_is_computed_once_and_the_tape_outlives_the_graph)
{
    /* Each level uses the one below in both arms, so a tree would have 2^200 leaves. */
    expr_fixture fixture = fixture_open();
    expr_graph *graph = fixture.graph;
    expr_id roots[] = {fixture_parse(&fixture, "x"), fixture_parse(&fixture, "y * 2")};
    for (int level = 0; level < 200; level++) {
        roots[0] = expr_select(graph, fixture_parse(&fixture, "c"),
                               expr_binary(graph, EXPR_ADD, roots[0], expr_number(graph, 1.0)),
                               expr_binary(graph, EXPR_SUB, roots[0], expr_number(graph, 1.0)));
    }
    const tape *code = NULL;
    REQUIRE(expr_compile(&code, &fixture.memory, graph, roots, 2, NULL) == SMALTO_OK);
    expr_graph_free(graph);
    fixture.graph = NULL;
    CHECK(tape_result_count(code) == 2 && tape_length(code) < 2000, "%zu", tape_length(code));
    fixture_set(&fixture, 0, interval_point(0.0));
    fixture_set(&fixture, 1, interval_point(4.0));
    fixture_set(&fixture, 3, (interval){0.0, 1.0});
    const affine *results[2];
    REQUIRE(tape_run_set(results, code, fixture.sets, NULL, fixture.space) == TAPE_DEFINED);
    CHECK(results[0]->range.lo == -200 && results[0]->range.hi == 200 && results[1]->centre == 8,
          "[%g, %g]", results[0]->range.lo, results[0]->range.hi);
    fixture_close(&fixture);
}
