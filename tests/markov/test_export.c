/* The export command, and the examples in prism_export/. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "support/test.h"

enum {
    MOST_CELLS = 400,
    MOST_WORDS = 32,
    PATH_SIZE = 256
};

/* Reads one column of a table's first rows, and returns how many there are. */
static size_t read_column(double values[MOST_CELLS], const char *path, const char *name)
{
    const char *text = test_read(path);
    REQUIRE(text != NULL && strstr(text, name) != NULL);
    size_t column = 0;
    for (const char *at = text; at < strstr(text, name); at++) {
        column += *at == ',';
    }
    size_t count = 0;
    for (const char *at = strchr(text, '\n'); at[1] != '\0' && count < MOST_CELLS;
         at = strchr(at, '\n')) {
        for (size_t i = 0; i < column; i++) {
            at = strchr(at + 1, ',');
        }
        REQUIRE(number_parse(&values[count++], NULL, ++at) > 0);
    }
    return count;
}

/* The walker fails from x once its slips exceed 3.3 - x. */
static double walk_truth(double x, int steps)
{
    double term = pow(0.9, steps);
    double sum = 0.0;
    for (int slips = 0; slips <= steps; slips++) {
        sum += x + slips > 3.3 ? term : 0.0;
        term *= (steps - slips) / (slips + 1.0) / 9.0;
    }
    return sum;
}

static void check_walk(const char *file)
{
    const char *cells = test_path("out/cells.csv");
    double x_lo[MOST_CELLS] = {0};
    double x_hi[MOST_CELLS] = {0};
    double lower[MOST_CELLS] = {0};
    double upper[MOST_CELLS] = {0};
    double state[MOST_CELLS] = {0};
    double again[MOST_CELLS] = {0};
    const size_t count = read_column(x_lo, cells, "x_lo");
    read_column(x_hi, cells, "x_hi");
    read_column(lower, cells, "lower");
    read_column(upper, cells, "upper");
    read_column(state, cells, "state");
    REQUIRE(RUN_SMALTO("check", test_path(file), "--property", test_path("out/model.props"),
                       "--values", test_path("values.csv"))
                .status == 0);
    read_column(again, test_path("values.csv"), "upper");
    double gap = 0.0;
    for (size_t i = 0; i < count; i++) {
        CHECK(lower[i] <= walk_truth(x_lo[i], 5) + 1e-15 &&
                  walk_truth(x_hi[i], 5) <= upper[i] + 1e-15,
              "[%g, %g] is wrong for x from %g to %g", lower[i], upper[i], x_lo[i], x_hi[i]);
        CHECK(fabs(again[(size_t)state[i]] - upper[i]) <= 1e-9, "cell %zu does not read back", i);
        gap += (upper[i] - lower[i]) * (x_hi[i] - x_lo[i]) / 4;
    }
    CHECK(count > 4 && gap < 0.1, "%zu cells leave a gap of %g", count, gap);
}

TEST(export, bounds_hold_and_read_back_for_each_method_form_and_format)
{
    for (int kind = 0; kind < 8; kind++) {
        const test_outcome run = RUN_SMALTO(
            "export", "models/walk.json", "--horizon", "5", "--aim", "gap", "--max-cells", "200",
            "--method", kind & 1 ? "unroll" : "partition", "--format", kind & 2 ? "drn" : "prism",
            "--out", test_path("out"), kind & 4 ? "--flat" : "--quiet");
        REQUIRE(CHECK(run.status == 0, "%s", run.err));
        check_walk(kind & 2 ? "out/model.drn" : "out/model.tra");
    }
}

TEST(export, missing_the_goal_is_a_transition_to_fail)
{
    const char *path = test_write(
        "climb.json", "{\"initial\": {\"x\": 0}, \"integers\": [\"x\"], \"noise\": {\"w\": "
                      "{\"values\": [0, 1], \"probabilities\": [0.25, 0.75]}}, \"next\": {\"x\": "
                      "\"x + w\"}, \"reach\": \"x >= 2\", \"horizon\": 3}");
    for (int kind = 0; kind < 4; kind++) {
        REQUIRE(RUN_SMALTO("export", path, "--aim", "gap", "--method",
                           kind & 1 ? "unroll" : "partition", "--out", test_path("out"),
                           kind & 2 ? "--flat" : "--quiet")
                    .status == 0);
        REQUIRE(RUN_SMALTO("check", test_path("out/model.tra"), "--property",
                           test_path("out/model.props"), "--values", test_path("v.csv"))
                    .status == 0);
        double upper[MOST_CELLS] = {0};
        read_column(upper, test_path("v.csv"), "upper");
        CHECK(fabs(upper[0] - 10.0 / 64) < 1e-9, "kind %d gives %.17g", kind, upper[0]);
    }
}

TEST(export, prism_never_sees_a_lower_bound_of_zero)
{
    const test_outcome run = RUN_SMALTO("export", "models/pendulum.json", "--method", "partition",
                                        "--max-cells", "100", "--flat", "--out", test_path("out"));
    const char *text = test_read(test_path("out/model.tra"));
    REQUIRE(run.status == 0 && text != NULL);
    CHECK(strstr(text, "[0,") == NULL && strstr(text, "[1e-300,") != NULL, "zeros were not raised");
    CHECK(strstr(run.out, "1e-300") != NULL, "the summary does not say so: %s", run.out);
}

TEST(export, storm_sees_lower_bounds_of_zero_only_with_a_step_bound)
{
    for (int endless = 0; endless <= 1; endless++) {
        REQUIRE(RUN_SMALTO("export", "models/pendulum.json", "--method", "partition", "--max-cells",
                           "100", "--flat", "--horizon", endless ? "inf" : "5", "--format", "drn",
                           "--out", test_path("out"))
                    .status == 0);
        const char *text = test_read(test_path("out/model.drn"));
        const char *properties = test_read(test_path("out/model.props"));
        REQUIRE(text != NULL && properties != NULL);
        CHECK((strstr(text, "[0,") == NULL) == endless &&
                  (strstr(text, "[1e-300,") != NULL) == endless,
              "the zeros are wrong, with endless = %d", endless);
        CHECK((strstr(properties, "Pmin") == NULL) == endless, "%s", properties);
    }
}

TEST(export, too_large_a_model_is_refused_with_size_and_remedy)
{
    for (int unroll = 0; unroll <= 1; unroll++) {
        const test_outcome run = RUN_SMALTO("export", "models/pendulum.json", "--method",
                                            unroll ? "unroll" : "partition", "--max-cells", "50",
                                            "--max-transitions", "100", "--out", test_path("out"));
        CHECK(run.status == 2 && strstr(run.err, "too large to export: about") != NULL &&
                  strstr(run.err, "--max-cells") != NULL,
              "%s", run.err);
        CHECK(test_read(test_path("out/model.tra")) == NULL, "a file was left");
    }
}

/* A network's last digits depend on the processor. */
static bool same_but_for_rounding(const char *a, const char *b)
{
    while (*a != '\0' && *b != '\0') {
        double x = 0.0;
        double y = 0.0;
        const size_t a_length = number_parse(&x, NULL, a);
        const size_t b_length = number_parse(&y, NULL, b);
        if (a_length > 0 && b_length > 0 ? fabs(x - y) > 1e-10 : *a != *b) {
            return false;
        }
        a += a_length > 0 ? a_length : 1;
        b += b_length > 0 ? b_length : 1;
    }
    return *a == *b;
}

/* Runs a command of the README with another folder for --out, which comes last, and compares. */
static void check_example(char *command)
{
    static const char *const files[] = {"model.tra",   "model.lab", "model.sta", "model.prism",
                                        "model.props", "model.drn", "cells.csv"};
    const char *words[MOST_WORDS] = {0};
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(command, " ", &rest); word != NULL && count + 1 < MOST_WORDS;
         word = strtok_r(NULL, " ", &rest)) {
        words[count++] = word;
    }
    REQUIRE(count > 2);
    const char *folder = words[count - 1];
    words[count - 1] = test_path(folder);
    REQUIRE(test_run_smalto(words + 1).status == 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[PATH_SIZE];
        snprintf(path, sizeof path, "%s/%s", folder, files[i]);
        const char *kept = test_read(path);
        const char *fresh = test_read(test_path(path));
        CHECK(kept == NULL || fresh == NULL ? kept == fresh : same_but_for_rounding(kept, fresh),
              "%s is out of date: run `make prism-export`", path);
    }
}

static void check_answer(const char *folder, const char *answer)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "prism_export/%.*s/cells.csv", (int)strcspn(folder, "`"), folder);
    double upper[MOST_CELLS] = {0};
    double stated = NAN;
    read_column(upper, path, "upper");
    number_parse(&stated, NULL, answer);
    CHECK(fabs(stated - upper[0]) <= 1e-9, "the README says %g for %s", stated, path);
}

TEST(export, the_examples_and_their_answers_are_current)
{
    const char *readme = test_read("prism_export/README.md");
    REQUIRE(readme != NULL);
    size_t examples = 0;
    size_t answers = 0;
    for (const char *line = readme; line != NULL; line = strchr(line + 1, '\n')) {
        char copy[2 * PATH_SIZE];
        snprintf(copy, sizeof copy, "%.*s", (int)strcspn(line + 1, "\n"), line + 1);
        if (strstr(copy, "build/smalto export ") == copy) {
            check_example(copy);
            examples++;
        } else if (strstr(copy, "| `") == copy) {
            /* The answer is in the last column. */
            copy[strlen(copy) - 1] = '\0';
            check_answer(copy + 3, strrchr(copy, '|') + 2);
            answers++;
        }
    }
    CHECK(examples >= 3 && answers == examples, "%zu examples, %zu answers", examples, answers);
}
