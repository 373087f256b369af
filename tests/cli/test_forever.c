/* --horizon inf from end to end, on models whose values are known. */
#include <stdlib.h>

#include "base/array.h"
#include "support/json.h"

/* `keys` has apostrophes for quotation marks. */
static const char *write_model(const char *keys)
{
    char text[512];
    snprintf(text, sizeof text, "{'horizon': 'inf', %s}", keys);
    for (char *at = strchr(text, '\''); at != NULL; at = strchr(at, '\'')) {
        *at = '"';
    }
    return test_write("model.json", text);
}

TEST(forever, encloses_known_values)
{
    static const struct {
        const char *keys;
        double value, gap;
    } cases[] = {
        /* A fair gambler's ruin. */
        {"'initial': {'n': 3}, 'integers': ['n'], 'next': {'n': 'n + w'}, 'fail': 'n <= 0',"
         "'reach': 'n >= 8', 'noise': {'w': {'values': [-1, 1], 'probabilities': [0.5, 0.5]}}",
         0.625, 1e-6},
        /* The worst case may wait for ever, or leave and face one draw. */
        {"'initial': {'n': 0}, 'integers': ['n'], 'fail': 'n == 2',"
         "'next': {'n': 'n == 0 ? go : n == 1 ? w : n'}, 'noise': {'go': {'values': [0, 1]},"
         "'w': {'values': [2, 3], 'probabilities': [0.25, 0.75]}}",
         0.25, 1e-6},
        /* These fail only after they have left all that can be covered. */
        {"'initial': {'x': [0, 1]}, 'next': {'x': 'x + 0.001'}, 'fail': 'x > 1e6'", 1, 1},
        {"'initial': {'x': [0, 1]}, 'next': {'x': 'x / 2'}, 'fail': 'step > 1e8'", 1, 1},
        /* This fails in the end, however small the chance in each step. */
        {"'initial': {'x': [0, 1]}, 'next': {'x': 'x / 2 + w'}, 'fail': 'x > 2',"
         "'noise': {'w': {'normal': [0, 0.01]}}",
         1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *json = RUN_SMALTO("verify", write_model(cases[i].keys), "--aim=gap",
                                      "--precision=1e-6", "--work=0.02", "--json")
                               .out;
        const double lower = number(json, "mean.lower");
        const double upper = number(json, "mean.upper");
        CHECK(lower <= cases[i].value && cases[i].value <= upper && upper - lower <= cases[i].gap,
              "%s: %s", cases[i].keys, json);
    }
}

/* The gambler's ruin. Runs may drift off for good, so only the lower bound can be tight. */
TEST(forever, keeps_to_its_limits_on_unbounded_integers)
{
    const char *path = write_model(
        "'initial': {'x': 5}, 'integers': ['x'], 'next': {'x': 'x + d'}, 'fail': 'x <= 0', "
        "'noise': {'d': {'values': [-1, 1], 'probabilities': [0.45, 0.55]}}");
    const double ruin = 59049.0 / 161051.0;
    const char *json = RUN_SMALTO("verify", path, "--aim=gap", "--work=0.2", "--json").out;
    const double lower = number(json, "mean.lower");
    CHECK(lower <= ruin && lower > ruin - 1e-6 && number(json, "mean.upper") >= ruin, "%s", json);
    CHECK(number(json, "work") < 0.25, "%s", json);
}

TEST(forever, marks_the_invariant_boxes_that_hold_failing_states)
{
    const char *path =
        write_model("'initial': {'x': [0, 1]}, 'next': {'x': 'x / 2'}, 'fail': 'x > 0.7'");
    RUN_SMALTO("verify", path, "--out", test_path("out"));
    const char *table = test_read(test_path("out/invariant.csv"));
    REQUIRE(table != NULL && strstr(table, "x_lo,x_hi,may_fail\n") == table);
    double inner = 0;
    for (char *at = strchr(table, '\n'); at[1] != '\0';) {
        const double lo = strtod(at + 1, &at);
        const double hi = strtod(at + 1, &at);
        const bool may_fail = strtod(at + 1, &at) == 1;
        CHECK(lo <= 0.7 && may_fail == (hi > 0.7), "%s", table);
        inner += may_fail ? 0 : hi - lo;
    }
    CHECK(inner > 0.69, "%s", table);
}

TEST(forever, says_that_the_goal_has_no_deadline)
{
    const char *path = write_model(
        "'initial': {'x': [0, 1]}, 'next': {'x': 'x / 2'}, 'fail': 'x < -1', 'reach': 'x > 7'");
    const char *text = RUN_SMALTO("verify", path, "--out", test_path("out")).out;
    const char *page = test_read(test_path("out/report.html"));
    CHECK(strstr(text, ": safe") != NULL && strstr(text, "does not count as failed") != NULL, "%s",
          text);
    CU_ASSERT(page != NULL && strstr(page, "does not count as failed") != NULL &&
              strstr(page, "by the horizon") == NULL);
}
