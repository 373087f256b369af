/* smalto shield from end to end, and its shield in the other commands and in C. */
#include <cjson/cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "model/toy.h"
#include "report/shield.h"

/* The walker goes up until it fails. Kept still from x = 1 on, it fails after two slips. */
#define WALKER                                                                                     \
    "'constants': {'p': 0.1}, 'initial': {'x': [0.1, 0.4]}, 'threshold': 0.05, "                   \
    "'controller': {'action': '1'}, 'faults': [{'kind': 'replace', 'with': 'up', 'probability': "  \
    "'p'}]"
#define STILL                                                                                      \
    "{'inputs': ['x'], 'actions': ['stay', 'up', 'down'], 'regions': [{'box': {'x': [1, null]}, "  \
    "'allow': ['stay']}]}"

/* The number at a path such as "after.mean.upper". */
static double number_at(const char *json, const char *path)
{
    cJSON *root = cJSON_ParseWithOpts(json, NULL, true);
    const cJSON *item = root;
    while (*path != '\0') {
        char key[32];
        const size_t length = strcspn(path, ".");
        snprintf(key, sizeof key, "%.*s", (int)length, path);
        item = cJSON_IsArray(item) ? item->child : cJSON_GetObjectItemCaseSensitive(item, key);
        path += length + (path[length] == '.');
    }
    const double value = cJSON_GetNumberValue(item);
    cJSON_Delete(root);
    return value;
}

TEST(shield_command, verify_repeats_its_result_from_the_files)
{
    const test_outcome run = RUN_SMALTO("shield", "models/pendulum.json", "--horizon", "20",
                                        "--work", "1.6", "--json", "--out", test_path("out"));
    REQUIRE(CHECK(run.status == 0, "status %d: %s", run.status, run.err));
    /* Simulation gives the policy about 0.515, and a fine grid gives the best about 0.463. */
    CHECK(number_at(run.out, "before.mean.upper") > 0.515 &&
              number_at(run.out, "after.mean.upper") < 0.5 &&
              number_at(run.out, "best.mean.lower") < 0.463 &&
              number_at(run.out, "avoidable") > 0.1 && number_at(run.out, "avoidable") < 0.33 &&
              number_at(run.out, "shield.touched") < 0.04 &&
              number_at(run.out, "shield.override_rate") > 0 &&
              number_at(run.out, "worst_avoidable.0.before.lower") > 0.2,
          "%s", run.out);
    CU_ASSERT_STRING_EQUAL(test_read(test_path("out/summary.json")), run.out);
    CU_ASSERT(strstr(test_read(test_path("out/avoidable.csv")), ",0,0,right,left\n") != NULL);
    CU_ASSERT(strstr(test_read(test_path("out/avoidable.png")), "PNG") != NULL);
    CU_ASSERT(strstr(test_read(test_path("out/report.html")), "Avoidable failures") != NULL);

    char work[32];
    snprintf(work, sizeof work, "%.17g", number_at(run.out, "after.options.work"));
    const test_outcome again =
        RUN_SMALTO("verify", "models/pendulum.json", "--horizon", "20", "--aim", "gap", "--work",
                   work, "--json", "--shield", test_path("out/shield.json"));
    CHECK(number_at(again.out, "mean.upper") == number_at(run.out, "after.mean.upper"), "%s%s",
          again.out, again.err);
    const char *text = test_read(test_path("out/shield.json"));
    char hash[SHA256_TEXT_SIZE];
    file_hash(hash, text, strlen(text));
    CU_ASSERT(strstr(run.out, hash) != NULL && strstr(again.out, hash) != NULL);
}

TEST(shield_command, the_other_commands_honour_the_key)
{
    toy_save("s.json", STILL);
    const char *path = toy_file(WALKER ", 'shield': 's.json'");
    const double truth = 3 * 0.01 * 0.9 + 0.001;
    test_outcome run = RUN_SMALTO("verify", path, "--json", "--aim", "gap");
    CHECK(number_at(run.out, "mean.lower") <= truth && number_at(run.out, "mean.upper") >= truth &&
              number_at(run.out, "mean.upper") < truth + 0.002,
          "%s", run.out);
    run = RUN_SMALTO("simulate", path, "--json", "--runs", "20000", "--seed", "1");
    CHECK(fabs(number_at(run.out, "estimate") - truth) < 0.005, "%s", run.out);
    /* 3 p^2 - 2 p^3 is 0.05 at p = 0.13535... */
    run = RUN_SMALTO("tolerance", path, "--json", "--vary", "p=0:0.5", "--values", "2");
    CHECK(number_at(run.out, "safe_up_to") > 0.134 && number_at(run.out, "safe_up_to") < 0.13536,
          "%s", run.out);
    run = RUN_SMALTO("export", path, "--out", test_path("out"), "--aim", "gap");
    REQUIRE(CHECK(run.status == 0, "%s", run.err));
    char property[64];
    const char *properties = strstr(test_read(test_path("out/model.props")), "Pmax");
    REQUIRE(properties != NULL);
    snprintf(property, sizeof property, "%.*s", (int)strcspn(properties, ";\n"), properties);
    run = RUN_SMALTO("check", test_path("out/model.tra"), "--property", property, "--json");
    CHECK(fabs(number_at(run.out, "upper") - truth) < 0.002, "%s", run.out);
}

TEST(shield_command, it_replaces_a_stale_shield_and_judges_the_new_loop)
{
    const char *path = toy_file(WALKER ", 'shield': 'shield.json'");
    REQUIRE(RUN_SMALTO("shield", path, "--threshold=1", "--out", test_path("")).status == 0);
    CU_ASSERT(RUN_SMALTO("verify", path, "--require-safe").status == 1);
    test_outcome run = RUN_SMALTO("shield", path, "--require-safe", "--out", test_path(""));
    CHECK(run.status == 0 && strstr(run.out, "From 100% of the starts") != NULL, "%s", run.out);
    CU_ASSERT(RUN_SMALTO("verify", path, "--require-safe").status == 0);
    run = RUN_SMALTO("shield", path, "--require-safe", "--set", "p=0.9");
    CHECK(run.status == 1 && strstr(run.out, "even the best is unsafe") != NULL, "%s", run.out);
    run = RUN_SMALTO("shield", path, "--threshold", "1");
    CHECK(run.status == 0 && strstr(run.out, "The shield is empty") != NULL, "%s", run.out);
}

TEST(shield_command, whole_starts_are_counted_and_a_constant_is_no_input)
{
    /* From n = 1 a doubled step up fails. Beyond 2, runs fail at once. */
    const char *path = toy_file(
        "'initial': {'n': [-3, 3], 'k': 0.1}, 'integers': ['n'], 'next': {'n': 'n + u', 'k': 'k'}, "
        "'controller': {'action': 'n > 1 ? 2 : 1'}, 'fail': 'abs(n) > 2', 'threshold': 0.01, "
        "'faults': [{'kind': 'twice', 'probability': 0.3}]");
    const test_outcome run = RUN_SMALTO("shield", path, "--json");
    CHECK(fabs(number_at(run.out, "avoidable") - 5.0 / 7) < 1e-12 &&
              fabs(number_at(run.out, "after.mean.upper") - 2.0 / 7) < 1e-12 &&
              fabs(number_at(run.out, "shield.touched") - 1.0 / 7) < 1e-12 &&
              strstr(run.out,
                     "\"regions\": 1,\n    \"inputs\": [\"n\"],\n    \"reads_step\": false") !=
                  NULL,
          "%s", run.out);
}

TEST(shield_command, the_stages_leave_time_and_memory_for_the_files)
{
    const test_outcome run = RUN_SMALTO("shield", toy_file(WALKER), "--time", "100", "--memory",
                                        "100M", "--json", "--out", test_path("out"));
    CHECK(number_at(run.out, "before.options.time") < 39.5 &&
              number_at(run.out, "after.options.time") < 98 &&
              number_at(run.out, "after.options.memory") <= 90 << 20,
          "%s", run.out);
    CU_ASSERT(strstr(test_read(test_path("out/best.csv")), "x_lo,x_hi,lower,upper,verdict\n") !=
              NULL);
}

TEST(shield_command, bad_input_writes_nothing)
{
    static const char *const cases[][4] = {
        {"models/pendulum_sac.json", "--work", "1", "has continuous controls"},
        {"models/pendulum.json", "--horizon", "inf", "give a long --horizon"},
        {"models/pendulum.json", "--axes", "speed", "speed"},
        {"models/pendulum.json", "--shield", "s.json", "--shield"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const test_outcome run =
            RUN_SMALTO("shield", cases[i][0], cases[i][1], cases[i][2], "--out", test_path("out"));
        CHECK(run.status == 2 && strstr(run.err, cases[i][3]) != NULL && *run.out == '\0' &&
                  test_read(test_path("out/summary.json")) == NULL,
              "status %d: %s", run.status, run.err);
    }
}

static const char DRIVER[] =
    "#include <stdio.h>\n"
    "int smalto_shield(const double *state, long step, int action);\n"
    "int main(void) {\n"
    "    double s[4]; long step; int action;\n"
    "    while (scanf(\"%la %la %la %la %ld %d\", s, s + 1, s + 2, s + 3, &step, &action) == 6)\n"
    "        printf(\"%d\", smalto_shield(s, step, action));\n"
    "    return 0;\n"
    "}\n";

/* On a region's border, a hair to either side of it, or anywhere. */
static double near_border(test_random *random, interval side)
{
    const double end = test_below(random, 2) == 0 ? side.lo : side.hi;
    const double places[] = {end, nextafter(end, 9), nextafter(end, -9), interval_middle(side),
                             test_uniform(random, -3, 3)};
    const double place = places[test_below(random, COUNT_OF(places))];
    return isfinite(place) ? place : 0;
}

/* Compiles out/shield.c, and returns how many of the compared decisions were overrides. */
static size_t compare_with_table(const model *loop)
{
    enum {
        POINTS = 5000
    };
    const shield *table = loop->shield;
    test_random random = {5};
    char expected[POINTS + 1] = "";
    size_t overrides = 0;
    FILE *points = fopen(test_path("points"), "w");
    REQUIRE(points != NULL && loop->variable_count <= 4);
    for (size_t i = 0; i < POINTS; i++) {
        double state[4] = {0};
        const size_t region = table->count > 0 ? test_below(&random, table->count) : 0;
        for (size_t k = 0; k < table->input_count; k++) {
            state[table->inputs[k]] = near_border(&random, shield_box(table, region)[k]);
        }
        const size_t step = test_below(&random, 5);
        const size_t action = test_below(&random, loop->action_count);
        fprintf(points, "%a %a %a %a %zu %zu\n", state[0], state[1], state[2], state[3], step,
                action);
        const size_t taken = shield_apply(table, shield_find(table, state, step), action);
        expected[i] = (char)('0' + taken);
        overrides += taken != action;
    }
    REQUIRE(fclose(points) == 0);
    test_write("driver.c", DRIVER);
    char command[1024];
    snprintf(command, sizeof command,
             "cd '%s' && cc -std=c99 -pedantic -Wall -Wextra -Wconversion -Werror -nostdinc "
             "-ffreestanding -c out/shield.c && cc driver.c shield.o -o driver && "
             "./driver < points > taken",
             test_path(""));
    REQUIRE(system(command) == 0);
    CU_ASSERT_STRING_EQUAL(test_read(test_path("taken")), expected);
    return overrides;
}

TEST(shield_command, the_c_function_agrees_with_the_table)
{
    /* Names that would end a comment or splice a line; then the step and the faults' memory; then
     * a shield without regions. */
    static const char *const members[] = {
        "'name': '*/ #error ?\?/\\n<b>\\\\', 'initial': {'v': [0, 1], 'x': [-2, 2]}, "
        "'next': {'x': 'x + u * v', 'v': 'v'}, 'controller': {'action': '1'}, 'actions': "
        "[{'name': '*/</td>\\\\', 'set': {'u': 0}}, {'name': '/*=1', 'set': {'u': 1}}]",
        "'initial': {'x': [-2, 2]}, 'final': 'abs(x - 0.2) < 0.6', 'controller': {'action': 'step "
        "< 3 ? 1 : 2'}, "
        "'faults': [{'kind': 'hold', "
        "'first': 'up', 'probability': 0.1, 'persist': 0.5}]",
        "'threshold': 0"};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const test_outcome run =
            RUN_SMALTO("shield", toy_file(members[i]), "--work", "0.2", "--out", test_path("out"));
        REQUIRE(CHECK(run.status == 0, "%s", run.err));
        const char *page = test_read(test_path("out/report.html"));
        CU_ASSERT(strstr(page, "<b>\\") == NULL && strstr(page, "*/</td>") == NULL);
        model *loop =
            toy_load(members[i], &(model_overrides){.shield = test_path("out/shield.json")});
        const size_t overrides = compare_with_table(loop);
        CHECK((overrides > 20) == (i < 2) && (i != 1 || loop->shield->timed),
              "model %zu: %zu overrides", i, overrides);
        model_free(loop);
    }
}
