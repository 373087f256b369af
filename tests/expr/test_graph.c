#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>

#include "base/array.h"
#include "base/number.h"
#include "expr/fixture.h"
#include "support/test.h"

TEST(expr, constants_fold_exactly)
{
    static const char *const truths[] = {
        "0.1 * 10 == 1",
        "3 * (1/3) == 1",
        "0.3 == 3 * 0.1",
        "0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 == 1",
        "0.30000000000000004 > 0.3",
        "1 - 1e-9 < 1 && (1 - 1e-9) + 1e-9 == 1",
        "1.100000000000000000000000000 == 11e-1 && 0.000000000000000000011e20 == 1.1",
        "floor(0.3 / 0.1) == 3 && floor(-0.1) == -1",
        "mod(-0.3, 0.2) == 0.1 && mod(0.3, -0.2) == -0.1 && mod(0.3, 0.1) == 0",
        "0.1^-2 == 100 && (-0.1)^3 == -0.001 && 0^0 == 1",
        "sqrt(0.01) == 0.1 && abs(-0.1) == 0.1 && sign(-0.1) == -1",
        "min(0.1, 1/3) == 0.1 && max(0.1, 1/3) * 3 == 1",
        "pi/4 == pi/4 && pi - pi == 0 && pi/pi == 1 && pi > 3.14159",
        "2^62 + 1 > 2^62 && 2^100 / 2^99 == 2",
        "1 > 0 || log(-1) > 0",
    };
    expr_fixture fixture = fixture_open();
    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        CHECK(fixture_parse(&fixture, truths[i]) == expr_truth(fixture.graph, true), "%s",
              truths[i]);
    }
    fixture_close(&fixture);
}

TEST(expr, constants_that_share_an_enclosure_stay_apart)
{
    expr_fixture fixture = fixture_open();
    const expr_id test = fixture_parse(&fixture, "pi + 1e-30 == pi + 2e-30");
    CHECK(expr_at(fixture.graph, test)->value.lo == 0.0, "two numbers were taken for one");
    const expr_id a = expr_range(fixture.graph, (interval){1.0, 2.0}, 1.5);
    const expr_id b = expr_range(fixture.graph, (interval){1.0, 2.0}, 1.25);
    const expr_id difference = expr_binary(fixture.graph, EXPR_SUB, a, b);
    const expr_node node = *expr_at(fixture.graph, difference);
    CHECK(node.value.lo == -1.0 && node.value.hi == 1.0 && node.nominal == 0.25, "a - b");
    const expr_id choice = expr_select(fixture.graph, expr_binary(fixture.graph, EXPR_LESS, a, b),
                                       expr_number(fixture.graph, 7.0), b);
    const expr_node hull = *expr_at(fixture.graph, choice);
    CHECK(hull.value.lo == 1.0 && hull.value.hi == 7.0 && hull.nominal == 1.25, "a < b ? 7 : b");
    fixture_close(&fixture);
}

TEST(expr, what_may_have_no_value_is_not_a_constant)
{
    static const char *const texts[] = {"1/0",   "log(0)",    "0 * log(-1)",     "sqrt(-1)",
                                        "0^-1",  "mod(1, 0)", "(-8)^(1/3)",      "tan(pi/2)",
                                        "9^999", "1/sin(pi)", "1/0 > 0 && false"};
    expr_fixture fixture = fixture_open();
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const expr_id root = fixture_parse(&fixture, texts[i]);
        CHECK(expr_at(fixture.graph, root)->op != EXPR_CONSTANT, "%s", texts[i]);
    }
    fixture_close(&fixture);
}

TEST(expr, a_decimal_is_enclosed_from_its_digits)
{
    expr_fixture fixture = fixture_open();
    CHECK(expr_decimal(fixture.graph, "-0.1") == fixture_parse(&fixture, "-1/10"), "one tenth");
    MPFR_DECL_INIT(exact, 2200);
    test_random random = {3};
    const double edges[] = {0.0, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, 0x1p63, 1e22, 1e23, 0.1 + 0.2};
    for (size_t trial = 0; trial < 3000; trial++) {
        const double digits =
            round(test_uniform(&random, -1.0, 1.0) * pow(10.0, (double)(trial % 18)));
        const double value = trial < COUNT_OF(edges)
                                 ? edges[trial]
                                 : digits * pow(10.0, round(test_uniform(&random, -30.0, 10.0)));
        char text[NUMBER_TEXT_SIZE];
        number_format(text, value);
        mpfr_set_str(exact, text, 10, MPFR_RNDN);
        const expr_id id = expr_decimal(fixture.graph, text);
        const expr_node *node = expr_at(fixture.graph, id);
        CHECK(mpfr_cmp_d(exact, node->value.lo) >= 0 && mpfr_cmp_d(exact, node->value.hi) <= 0 &&
                  node->value.lo >= nextafter(value, -DBL_MAX) &&
                  node->value.hi <= nextafter(value, DBL_MAX) && node->nominal == value,
              "%s became [%.17g, %.17g]", text, node->value.lo, node->value.hi);
    }
    fixture_close(&fixture);
}

TEST(expr, slots_are_found_and_replaced)
{
    expr_fixture fixture = fixture_open();
    expr_graph *graph = fixture.graph;
    const expr_id root = fixture_parse(&fixture, "c && x > 0 ? sin(x) - z : -z");
    const bool reads[FIXTURE_SLOTS] = {true, false, true, true};
    const tape *code = fixture_compile(&fixture, "z + (c ? x : 1)");
    for (size_t slot = 0; slot <= FIXTURE_SLOTS; slot++) {
        CHECK(tape_reads(code, slot) == (slot < FIXTURE_SLOTS && reads[slot]), "slot %zu", slot);
    }
    const expr_id swap[] = {fixture_parse(&fixture, "z"), EXPR_NONE,
                            fixture_parse(&fixture, "x+y")};
    CHECK(expr_substitute(graph, root, swap, COUNT_OF(swap)) ==
              fixture_parse(&fixture, "c && z > 0 ? sin(z) - (x + y) : -(x + y)"),
          "all slots are replaced at once");
    const expr_id values[] = {EXPR_NONE, EXPR_NONE, expr_number(graph, 2),
                              expr_truth(graph, false)};
    CHECK(expr_substitute(graph, root, values, COUNT_OF(values)) == expr_number(graph, -2.0),
          "constants fold again");
    fixture_close(&fixture);
}

TEST(expr, a_missing_node_is_reported_once_at_the_end)
{
    expr_fixture fixture = fixture_open();
    expr_graph *graph = fixture.graph;
    const expr_id one = expr_number(graph, 1.0);
    const expr_id sum = expr_binary(graph, EXPR_ADD, one, expr_unary(graph, EXPR_SIN, EXPR_NONE));
    const expr_id root = expr_select(graph, expr_truth(graph, true), one, sum);
    const tape *code = NULL;
    CHECK(expr_compile(&code, &fixture.memory, graph, &root, 1, NULL) == SMALTO_ERR_MEMORY,
          "EXPR_NONE was lost");
    fixture_close(&fixture);
}
