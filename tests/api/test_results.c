/* A verification through the public library: cells in bulk, runs, folders and resuming. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "api/client.h"

static smalto_result *verify(const smalto_model *model, smalto_options *options)
{
    smalto_result *result = NULL;
    smalto_error error = {0};
    const smalto_status status = smalto_verify(&result, model, options, &error);
    smalto_options_free(options);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
    return result;
}

TEST(library_results, cells_in_bulk_are_those_of_the_saved_table)
{
    smalto_model *model = client_load("models/pendulum.json", NULL);
    smalto_result *result =
        verify(model, OPTIONS(NULL, "max-cells", "300", "axes", "omega,theta", "work", "0.05"));
    const smalto_cells *cells = smalto_result_cells(result);
    const size_t count = smalto_cells_count(cells);
    REQUIRE(count > 20 && count <= 300 && count == smalto_result_cell_count(result));
    smalto_verdict verdicts[300];
    smalto_bounds bounds[300];
    double low[300][2];
    double high[300][2];
    CU_ASSERT(smalto_cells_read(cells, 0, 7, verdicts, bounds, low[0], high[0]) == 7);
    CU_ASSERT(smalto_cells_read(cells, 7, SIZE_MAX, verdicts + 7, bounds + 7, low[7], high[7]) ==
              count - 7);
    CU_ASSERT(smalto_cells_read(cells, SIZE_MAX, 2, verdicts, bounds, NULL, NULL) == 0);

    REQUIRE(smalto_result_save(result, test_path("out"), NULL) == SMALTO_OK);
    char *at = strchr(test_read(test_path("out/cells.csv")), '\n');
    for (size_t i = 0; i < count; i++) {
        const double row[] = {low[i][0],  high[i][0],      low[i][1],
                              high[i][1], bounds[i].lower, bounds[i].upper};
        for (size_t k = 0; k < 6; k++) {
            CHECK(strtod(at + 1, &at) == row[k], "cell %zu, column %zu", i, k);
        }
        CHECK(strstr(at, smalto_verdict_name(verdicts[i])) == at + 1, "cell %zu", i);
        at = strchr(at, '\n');
    }
    CU_ASSERT(test_read(test_path("out/run.smalto")) == NULL);
    CU_ASSERT(smalto_result_exported(result) == NULL);
    smalto_result_free(result);
    smalto_model_free(model);
}

TEST(library_results, a_later_save_draws_the_view_that_was_asked_for)
{
    smalto_model *model = client_load("models/pendulum.json", NULL);
    smalto_result *result = verify(model, OPTIONS(NULL, "work", "0.01", "slice", "omega=0.012345"));
    REQUIRE(smalto_result_save(result, test_path("out"), NULL) == SMALTO_OK);
    CU_ASSERT(strstr(test_read(test_path("out/report.html")), "\"slice\": 0.012345") != NULL);
    smalto_result_free(result);
    smalto_options *options = OPTIONS(NULL, "axes", "nothing");
    CHECK_REFUSED(smalto_verify(&result, model, options, &error), "nothing");
    smalto_options_free(options);
    smalto_model_free(model);
}

TEST(library_results, the_counterexample_is_a_run_of_the_model)
{
    smalto_model *model = client_load("models/walk.json", NULL);
    smalto_result *result = verify(model, OPTIONS(NULL, "initial", "x=2", "threshold", "0.01"));
    const smalto_trace *trace = smalto_result_counterexample(result);
    REQUIRE(trace != NULL);
    /* The likeliest way from 2 to beyond 3.3 is to slip twice at once. */
    const smalto_outcome *outcome = smalto_trace_outcome(trace);
    REQUIRE(outcome->rows == 3);
    CU_ASSERT(outcome->failed && outcome->confirmed && fabs(outcome->probability - 0.01) < 1e-12);
    CU_ASSERT_STRING_EQUAL(outcome->end, "fail");
    static const double expected[][3] = {
        [SMALTO_TRACE_TIME] = {0, 1, 2},           [SMALTO_TRACE_STATE] = {2, 3, 4},
        [SMALTO_TRACE_NOISES] = {7, 7, 7},         [SMALTO_TRACE_ACTION] = {0, 0, NAN},
        [SMALTO_TRACE_OVERRIDE] = {NAN, NAN, NAN}, [SMALTO_TRACE_CONTROLS] = {0, 0, NAN},
        [SMALTO_TRACE_FAULTS] = {1, 1, NAN},       [SMALTO_TRACE_MOVES] = {1, 1, NAN},
        [SMALTO_TRACE_APPLIED] = {1, 1, NAN}};
    for (smalto_trace_part part = 0; part <= SMALTO_TRACE_APPLIED; part++) {
        double values[] = {7, 7, 7};
        CU_ASSERT(smalto_trace_read(trace, part, values) == (part != SMALTO_TRACE_NOISES));
        for (size_t i = 0; i < 3; i++) {
            CHECK(isnan(expected[part][i]) ? isnan(values[i]) : values[i] == expected[part][i],
                  "part %d has %g in row %zu", (int)part, values[i], i);
        }
    }
    CU_ASSERT(smalto_trace_read(trace, (smalto_trace_part)99, NULL) == 0);
    CU_ASSERT(strstr(smalto_result_text(result), "walk: unsafe") == smalto_result_text(result));
    smalto_result_free(result);

    result = verify(model, OPTIONS(NULL, "initial", "x=0"));
    CU_ASSERT(smalto_result_counterexample(result) == NULL);
    smalto_result_free(result);
    smalto_model_free(model);
}

TEST(library_results, out_saves_a_run_that_the_library_and_the_program_resume)
{
    smalto_model *model = client_load("models/pendulum.json", NULL);
    const char *folder = test_path("out");
    smalto_options *options = OPTIONS("verify", "work", "0.02", "set", "p=0.1", "out", folder);
    notice_log log;
    client_listen(options, &log);
    smalto_result *first = verify(model, options);
    CU_ASSERT_STRING_EQUAL(log.text, "starting:|saving:Writing the results|");
    CU_ASSERT_STRING_EQUAL(test_read(test_path("out/summary.json")), smalto_result_summary(first));
    CU_ASSERT(strstr(smalto_result_text(first), "report.html are in") != NULL);

    smalto_result *more =
        verify(model, OPTIONS(NULL, "work", "0.05", "set", "p=0.1", "resume", folder));
    const double work = number(smalto_result_summary(more), "work");
    CU_ASSERT(work > 0.06 && smalto_result_mean(more).upper < smalto_result_mean(first).upper);
    const test_outcome run = RUN_SMALTO("verify", "models/pendulum.json", "--work=0.05",
                                        "--set=p=0.1", "--resume", folder, "--json");
    CU_ASSERT(number(run.out, "work") == work &&
              number(run.out, "mean.upper") == smalto_result_mean(more).upper);
    smalto_result_free(first);
    smalto_result_free(more);

    options = OPTIONS(NULL, "resume", folder);
    CHECK_REFUSED(smalto_verify(&more, model, options, &error), "run.smalto");
    smalto_options_free(options);
    smalto_model_free(model);
}

TEST(library_results, a_later_save_keeps_the_run_that_was_saved_or_resumed)
{
    smalto_model *model = client_load(client_dash(), NULL);
    const char *folder = test_path("out");
    smalto_result *first = verify(model, OPTIONS("verify", "max-cells", "2", "out", folder));
    CHECK_REFUSED(smalto_result_save(first, folder, &error), "only the option out");
    smalto_result *more = verify(model, OPTIONS(NULL, "work", "0.01", "resume", folder));
    CHECK_REFUSED(smalto_result_save(more, test_path("out/."), &error), "only the option out");
    CU_ASSERT(smalto_result_save(more, test_path("other"), NULL) == SMALTO_OK);
    smalto_result_free(first);
    smalto_result_free(more);

    more = verify(model, OPTIONS("verify", "work", "0.01", "resume", folder, "out", folder));
    CU_ASSERT_STRING_EQUAL(test_read(test_path("out/summary.json")), smalto_result_summary(more));
    smalto_result_free(more);
    smalto_model_free(model);
}

TEST(library_results, out_is_checked_first_and_warns_of_what_it_moves)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_result *result = NULL;
    smalto_options *options = OPTIONS("verify", "out", test_path("."));
    notice_log log;
    client_listen(options, &log);
    const char *own = test_write("cells.csv", "mine");
    CHECK_REFUSED(smalto_verify(&result, model, options, &error), "not as Smalto wrote it");
    CU_ASSERT(result == NULL && log.text[0] == '\0' && remove(own) == 0);

    REQUIRE(smalto_export(&result, model, test_path("."), NULL, NULL) == SMALTO_OK);
    const char *summary = smalto_result_summary(result);
    const smalto_size *size = smalto_result_exported(result);
    CU_ASSERT_STRING_EQUAL(test_read(test_path("summary.json")), summary);
    CU_ASSERT(strstr(smalto_result_text(result), "model.tra, model.props and cells.csv") != NULL);
    smalto_markov *exported = NULL;
    REQUIRE(smalto_markov_load(&exported, test_path("model.tra"), NULL) == SMALTO_OK);
    CU_ASSERT(size != NULL && memcmp(size, smalto_markov_size(exported), sizeof *size) == 0);
    smalto_markov_free(exported);
    smalto_result_free(result);

    smalto_result_free(verify(model, options));
    CHECK(strstr(log.text, "|warning:earlier results in") != NULL, "%s", log.text);
    smalto_model_free(model);
}

static void block_the_folder(void *context, smalto_notice kind, const char *text)
{
    (void)context;
    (void)text;
    if (kind == SMALTO_NOTICE_STARTING) {
        test_write("out", "a file where the folder was to be");
    }
}

TEST(library_results, a_failure_to_save_keeps_the_answer)
{
    smalto_model *model = client_load(client_dash(), NULL);
    smalto_options *options = OPTIONS("verify", "out", test_path("out"));
    smalto_options_on_notice(options, block_the_folder, NULL);
    smalto_result *result = NULL;
    smalto_error error = {0};
    CU_ASSERT(smalto_verify(&result, model, options, &error) != SMALTO_OK);
    CU_ASSERT(error.status != SMALTO_OK && strstr(error.message, test_path("out")) != NULL);
    REQUIRE(result != NULL);
    CU_ASSERT(encloses(smalto_result_worst(result, NULL), 0.25, 1e-9));
    CU_ASSERT(strstr(smalto_result_text(result), "are in") == NULL);
    CU_ASSERT(smalto_result_save(result, test_path("elsewhere"), NULL) == SMALTO_OK);
    CU_ASSERT(smalto_result_save(result, NULL, NULL) == SMALTO_ERR_INPUT);
    smalto_result_free(result);
    smalto_options_free(options);
    smalto_model_free(model);
}
