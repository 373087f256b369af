/* Simulating, tolerances and shields through the public library, on a model with known answers. */
#include <math.h>
#include <stdlib.h>

#include "api/client.h"
#include "policy/onnx_writer.h"

typedef struct {
    char stages[256]; /* Each once, in order. */
    smalto_progress last;
    char text[256];
} progress_log;

static void note_progress(void *context, const smalto_progress *progress)
{
    progress_log *log = context;
    if (strstr(log->stages, progress->stage) == NULL) {
        const size_t length = strlen(log->stages);
        snprintf(log->stages + length, sizeof log->stages - length, "%s|", progress->stage);
    }
    log->last = *progress;
    snprintf(log->text, sizeof log->text, "%s", progress->text);
}

static bool always(void *context)
{
    (void)context;
    return true;
}

TEST(library_analyses, a_simulation_estimates_records_and_saves)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_options *options = OPTIONS(NULL, "runs", "40000", "confidence", "0.9999", "seed", "5");
    progress_log log = {0};
    smalto_options_on_progress(options, note_progress, &log);
    smalto_simulation *simulation = NULL;
    REQUIRE(smalto_simulate(&simulation, model, options, NULL) == SMALTO_OK);
    smalto_options_free(options);
    const smalto_estimate *found = smalto_simulation_estimate(simulation);
    CU_ASSERT(found->runs == 40000 && found->mean == (double)found->failures / 40000);
    CU_ASSERT(found->confidence == 0.9999 && encloses(found->interval, 0.125, 0.014));
    CU_ASSERT_STRING_EQUAL(log.stages, "simulate|");
    CU_ASSERT(log.last.runs == 40000 && log.last.failures == found->failures);
    CU_ASSERT(log.last.worst.upper == 1 && strstr(log.text, "40000 of 40000 runs") != NULL);
    CU_ASSERT(number(smalto_simulation_summary(simulation), "seed") == 5);
    CU_ASSERT(strstr(smalto_simulation_text(simulation), "of 40000 runs failed") != NULL);
    CU_ASSERT(!smalto_simulation_as_saved(simulation));

    const smalto_trace *trace = NULL;
    REQUIRE(smalto_simulation_trace(&trace, simulation, NULL) == SMALTO_OK);
    REQUIRE(smalto_trace_outcome(trace)->rows == 2 && smalto_trace_outcome(trace)->failed);
    double x[2];
    double w[2];
    smalto_trace_read(trace, SMALTO_TRACE_STATE, x);
    smalto_trace_read(trace, SMALTO_TRACE_NOISES, w);
    CU_ASSERT(x[0] > 0.5 && w[0] == 1 && x[1] == x[0] + 1 && isnan(w[1]));
    REQUIRE(smalto_simulation_save(simulation, test_path("out"), NULL) == SMALTO_OK);
    CU_ASSERT_STRING_EQUAL(test_read(test_path("out/simulation.json")),
                           smalto_simulation_summary(simulation));
    CU_ASSERT(strstr(test_read(test_path("out/trace.csv")), ",fail\n") != NULL);
    CHECK_REFUSED(smalto_simulation_save(simulation, NULL, &error), "NULL");
    smalto_simulation_free(simulation);
    smalto_model_free(model);
}

TEST(library_analyses, a_replay_takes_the_saved_counterexample)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_result *result = NULL;
    REQUIRE(smalto_verify(&result, model, NULL, NULL) == SMALTO_OK);
    const char *saved = test_write("summary.json", smalto_result_summary(result));
    double worst = 0;
    smalto_result_worst(result, &worst);
    smalto_result_free(result);

    smalto_options *options = OPTIONS("simulate", "replay", saved, "trace", test_path("t.csv"));
    smalto_simulation *simulation = NULL;
    REQUIRE(smalto_simulate(&simulation, model, options, NULL) == SMALTO_OK);
    CU_ASSERT(smalto_simulation_as_saved(simulation) &&
              smalto_simulation_estimate(simulation) == NULL);
    const smalto_trace *trace = NULL;
    REQUIRE(smalto_simulation_trace(&trace, simulation, NULL) == SMALTO_OK);
    double x[2];
    REQUIRE(smalto_trace_outcome(trace)->rows == 2);
    smalto_trace_read(trace, SMALTO_TRACE_STATE, x);
    CU_ASSERT(x[0] == worst && smalto_trace_outcome(trace)->probability == 0.25);
    CU_ASSERT(test_read(test_path("t.csv")) != NULL);
    smalto_simulation_free(simulation);

    REQUIRE(smalto_options_set(options, "trace", saved, NULL) == SMALTO_OK);
    CHECK_REFUSED(smalto_simulate(&simulation, model, options, &error), "the run to replay");
    CU_ASSERT(simulation == NULL);
    smalto_options_free(options);
    smalto_model_free(model);
}

TEST(library_analyses, a_tolerance_brackets_the_threshold)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_options *options = OPTIONS(NULL, "vary", "p=0.05:0.45", "values", "5");
    progress_log log = {0};
    smalto_options_on_progress(options, note_progress, &log);
    smalto_tolerance *tolerance = NULL;
    CHECK_REFUSED(smalto_find_tolerance(&tolerance, &model, 1, NULL, &error), "option vary");
    CHECK_REFUSED(smalto_find_tolerance(&tolerance, &model, 0, options, &error), "from 1 to 32");
    REQUIRE(smalto_find_tolerance(&tolerance, &model, 1, options, NULL) == SMALTO_OK);
    smalto_options_free(options);
    CU_ASSERT(log.last.from >= 0.049 && log.last.to <= 0.451 && strstr(log.text, "p = ") != NULL);
    const smalto_limits *limits = smalto_tolerance_limits(tolerance, 0);
    CU_ASSERT(encloses((smalto_bounds){limits->safe_up_to, limits->unsafe_at}, 0.1, 1e-3));
    CU_ASSERT(limits->verdict == SMALTO_UNSAFE && limits->unsafe_state[0] > 0.5);
    CU_ASSERT(limits->points == 5 && smalto_tolerance_verdict(tolerance) == SMALTO_UNSAFE);
    CU_ASSERT_STRING_EQUAL(limits->stopped, "precision");
    for (size_t i = 0; i < 5; i++) {
        double p = 0;
        const smalto_totals *point = smalto_tolerance_point(tolerance, 0, i, &p);
        CHECK(fabs(p - (0.05 + 0.1 * (double)i)) < 1e-12 && encloses(point->worst, p, 1e-3) &&
                  encloses(point->mean, p / 2, 2e-3) &&
                  point->verdict == (i == 0 ? SMALTO_SAFE : SMALTO_UNSAFE) &&
                  fabs(point->safe - (i == 0 ? 1 : 0.5)) < 2e-3 &&
                  fabs(point->safe + point->unsafe + point->undecided - 1) < 1e-12,
              "point %zu", i);
    }
    CU_ASSERT(smalto_tolerance_limits(tolerance, 1) == NULL &&
              smalto_tolerance_point(tolerance, 0, 5, NULL) == NULL &&
              smalto_tolerance_point(tolerance, 1, 0, NULL) == NULL);
    CU_ASSERT(strstr(smalto_tolerance_text(tolerance), "every p from 0.05 to 0.") != NULL);
    REQUIRE(smalto_tolerance_save(tolerance, test_path("out"), NULL) == SMALTO_OK);
    CU_ASSERT_STRING_EQUAL(test_read(test_path("out/tolerance.json")),
                           smalto_tolerance_summary(tolerance));
    smalto_tolerance_free(tolerance);
    smalto_model_free(model);
}

TEST(library_analyses, a_tolerance_compares_networks_and_nothing_else)
{
    /* The loop fails once p times the network's weight is above 1. */
    const char *networks[] = {test_write_onnx("a.onnx", "input x 1; f32 w 1 1; y = Mul x w"),
                              test_write_onnx("b.onnx", "input x 1; f32 w 1 4; y = Mul x w")};
    const char *path = test_write(
        "m.json", "{\"constants\": {\"p\": 0}, \"initial\": {\"x\": [0, 1]}, \"horizon\": 1, "
                  "\"controller\": {\"network\": \"a.onnx\", \"inputs\": [\"x\"], \"controls\": "
                  "{\"u\": \"y0\"}}, \"next\": {\"x\": \"p * u\"}, \"fail\": \"x > 1\"}");
    smalto_options *options = OPTIONS(NULL, "vary", "p=0:0.5", "values", "1", "work", "0.5");
    smalto_model *models[3];
    for (size_t i = 0; i < 2; i++) {
        REQUIRE(smalto_options_set(options, "network", networks[i], NULL) == SMALTO_OK);
        models[i] = client_load(path, options);
    }
    smalto_tolerance *tolerance = NULL;
    REQUIRE(smalto_find_tolerance(&tolerance, models, 2, options, NULL) == SMALTO_OK);
    const smalto_limits *first = smalto_tolerance_limits(tolerance, 0);
    const smalto_limits *second = smalto_tolerance_limits(tolerance, 1);
    CU_ASSERT(first->verdict == SMALTO_SAFE && first->safe_up_to == 0.5 &&
              isnan(first->unsafe_at) && first->unsafe_state == NULL);
    CU_ASSERT(encloses((smalto_bounds){second->safe_up_to, second->unsafe_at}, 0.25, 0.01));
    CU_ASSERT(smalto_tolerance_verdict(tolerance) == SMALTO_UNSAFE);
    smalto_tolerance_free(tolerance);

    REQUIRE(smalto_options_set(options, "horizon", "2", NULL) == SMALTO_OK);
    models[2] = client_load(path, options);
    CHECK_REFUSED(smalto_find_tolerance(&tolerance, models, 3, options, &error), "nothing else");
    smalto_model *plain = client_load(client_dash(), NULL);
    CHECK_REFUSED(
        smalto_find_tolerance(&tolerance, (smalto_model *[]){plain, plain}, 2, options, &error),
        "one network each");
    smalto_model_free(plain);
    for (size_t i = 0; i < 3; i++) {
        smalto_model_free(models[i]);
    }
    smalto_options_free(options);
}

static smalto_shielding *make_shield(const smalto_model *model, smalto_options *options)
{
    smalto_shielding *shielding = NULL;
    smalto_error error = {0};
    const smalto_status status = smalto_make_shield(&shielding, model, options, &error);
    smalto_options_free(options);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
    return shielding;
}

TEST(library_analyses, a_shield_waits_where_dashing_is_unsafe)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_options *options = OPTIONS(NULL, "work", "0.5");
    progress_log log = {0};
    smalto_options_on_progress(options, note_progress, &log);
    smalto_shielding *shielding = make_shield(model, options);
    CU_ASSERT(strstr(log.stages, "policy|") == log.stages &&
              strstr(log.text, " cells, mean ") != NULL);
    const smalto_result *before = smalto_shielding_before(shielding);
    const smalto_result *after = smalto_shielding_after(shielding);
    CU_ASSERT(encloses(smalto_result_mean(before), 0.125, 2e-3) &&
              smalto_result_counterexample(before) != NULL);
    CHECK_MEMBER(smalto_result_summary(before), "verdict", "\"unsafe\"");
    CU_ASSERT(smalto_result_lookup(after, (double[]){0.9}, NULL) == SMALTO_SAFE &&
              smalto_shielding_verdict(shielding) == SMALTO_SAFE);

    const smalto_cells *cells = NULL;
    const smalto_totals *best = smalto_shielding_best(shielding, &cells);
    smalto_bounds bounds;
    CU_ASSERT(best->verdict == SMALTO_SAFE && best->worst.upper == 0 && best->safe == 1);
    CU_ASSERT(smalto_cells_read(cells, 0, 1, NULL, &bounds, NULL, NULL) == 1 && bounds.upper == 0);
    CU_ASSERT(fabs(smalto_shielding_avoidable(shielding, &cells) - 0.5) < 0.01);
    double low = 0;
    CU_ASSERT(smalto_cells_read(cells, 0, 1, NULL, &bounds, &low, NULL) == 1 && low >= 0.5 &&
              encloses(bounds, 0.25, 1e-9));

    const smalto_table *table = smalto_shielding_table(shielding);
    CU_ASSERT(table->state_size == 1);
    CU_ASSERT(table->region_count > 0 && table->touched >= 0.5 && table->override_rate > 0.4);
    CU_ASSERT(strstr(smalto_shielding_summary(shielding), table->sha256) != NULL);
    CU_ASSERT(strstr(smalto_shielding_text(shielding), "To keep the shield") != NULL);
    CU_ASSERT(smalto_shielding_action(shielding, (double[]){0.9}, 0, 0) == 1 &&
              smalto_shielding_action(shielding, (double[]){0.1}, 0, 0) == 0);

    REQUIRE(smalto_shielding_save(shielding, test_path("out"), NULL) == SMALTO_OK);
    CU_ASSERT(smalto_result_save(after, test_path("after"), NULL) == SMALTO_OK);
    smalto_shielding_free(shielding);
    smalto_model_free(model);
    options = OPTIONS(NULL, "shield", test_path("out/shield.json"));
    model = client_load(client_dash(), options);
    CHECK_REFUSED(smalto_make_shield(&shielding, model, NULL, &error), "a shield already");
    smalto_model_free(model);
    smalto_options_free(options);
}

TEST(library_analyses, a_shield_that_is_cancelled_at_once_is_absent)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_options *options = OPTIONS("shield");
    smalto_options_on_cancel(options, always, NULL);
    smalto_shielding *shielding = make_shield(model, options);
    CU_ASSERT(smalto_shielding_after(shielding) == NULL &&
              smalto_shielding_table(shielding) == NULL);
    CU_ASSERT(smalto_shielding_verdict(shielding) == SMALTO_UNDECIDED &&
              smalto_shielding_action(shielding, (double[]){0.9}, 0, 0) == 0);
    CU_ASSERT(encloses(smalto_result_mean(smalto_shielding_before(shielding)), 0.125, 1));
    smalto_shielding_free(shielding);
    smalto_model_free(model);
}

/* Runs shell commands in the scratch folder, with $ROOT and $BUILD. */
static bool shell(const char *commands)
{
    char line[4096];
    snprintf(line, sizeof line,
             "set -e; ROOT=$PWD; BUILD=$(realpath \"$(dirname '%s')\"); cd '%s'; %s",
             test_smalto_path(), test_path("."), commands);
    return system(line) == 0;
}

TEST(library_analyses, the_generated_shield_agrees_and_lives_beside_the_library)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_shielding *shielding =
        make_shield(model, OPTIONS("shield", "work", "0.5", "out", test_path(".")));
    test_write("grid.c",
               "#include <smalto/smalto.h>\n#include \"shield.c\"\n"
               "int main(void) { for (int i = 0; i < 64; i++) {"
               "putchar('1' + smalto_shield((double[]){i / 4 / 10.0}, 0, i % 4 - 1)); }}\n");
    test_write("user.c", "#include \"shield.c\"\n#include <smalto/smalto.h>\n"
                         "const char *use(void) { return smalto_version(); }\n");
    REQUIRE(shell("cc() { command cc -std=c11 -pedantic -Wall -Wextra -Wshadow -Werror "
                  "-I\"$ROOT/include\" \"$@\"; }; cc grid.c -o grid; ./grid > actions; "
                  "cc -r -nostdlib user.c \"$BUILD/libsmalto.a\" -o both.o"));
    char expected[65] = "";
    for (int i = 0; i < 64; i++) {
        const double x = floor(i / 4.0) / 10;
        expected[i] = (char)('1' + smalto_shielding_action(shielding, &x, 0, i % 4 - 1));
    }
    CU_ASSERT_STRING_EQUAL(test_read(test_path("actions")), expected);
    smalto_shielding_free(shielding);
    smalto_model_free(model);
}
