/* The public library, through its public header alone. */
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "smalto/smalto.h"
#include "support/test.h"

static smalto_options *options_with(const char *name, const char *value)
{
    smalto_options *options = NULL;
    REQUIRE(smalto_options_new(&options, NULL) == SMALTO_OK);
    REQUIRE(smalto_options_set(options, name, value, NULL) == SMALTO_OK);
    return options;
}

static smalto_model *load(const char *path)
{
    smalto_model *model = NULL;
    REQUIRE(smalto_model_load(&model, path, NULL, NULL) == SMALTO_OK);
    return model;
}

static smalto_result *verify(const smalto_model *model, const smalto_options *options)
{
    smalto_result *result = NULL;
    REQUIRE(smalto_verify(&result, model, options, NULL) == SMALTO_OK);
    return result;
}

static bool is_near(smalto_bounds bounds, double value)
{
    return bounds.lower <= value && value <= bounds.upper && bounds.upper - bounds.lower < 1e-9;
}

TEST(library, lookup_knows_the_initial_box_and_nothing_else)
{
    smalto_model *model = NULL;
    REQUIRE(smalto_model_load_text(
                &model,
                "{\"initial\": {\"x\": [0, 1], \"n\": [0, 2]}, \"integers\": [\"n\"],"
                " \"controller\": {\"controls\": {\"u\": \"0\"}},"
                " \"noise\": {\"w\": {\"values\": [0, 1], \"probabilities\": [0.75, 0.25]}},"
                " \"next\": {\"x\": \"x + w + u\", \"n\": \"n\"}, \"fail\": \"x > 1.4\", "
                "\"horizon\": 1}",
                NULL, NULL, NULL) == SMALTO_OK);
    CU_ASSERT(smalto_model_variable_count(model) == 2);
    CU_ASSERT_STRING_EQUAL(smalto_model_variable_name(model, 1), "n");
    CU_ASSERT(smalto_model_variable_name(model, 2) == NULL);
    smalto_result *result = verify(model, NULL);
    CU_ASSERT(smalto_result_verdict(result) == SMALTO_UNSAFE);
    CU_ASSERT(fabs(smalto_result_volume(result, SMALTO_SAFE) - 0.4) <= 1e-3);
    double worst[2];
    CU_ASSERT(is_near(smalto_result_worst(result, worst), 0.25) && worst[0] > 0.4);

    smalto_bounds bounds;
    CU_ASSERT(smalto_result_lookup(result, (double[]){0, 0}, &bounds) == SMALTO_SAFE &&
              bounds.upper == 0);
    CU_ASSERT(smalto_result_lookup(result, (double[]){1, 2}, &bounds) == SMALTO_UNSAFE &&
              is_near(bounds, 0.25));
    const double outside[][2] = {{-1e-9, 0}, {0, 3}, {0, 0.5}, {NAN, 0}};
    for (size_t i = 0; i < 4; i++) {
        CHECK(smalto_result_lookup(result, outside[i], &bounds) == SMALTO_UNDECIDED &&
                  bounds.lower == 0 && bounds.upper == 1,
              "state %zu", i);
    }
    smalto_result_free(result);
    smalto_model_free(model);
}

TEST(library, lookup_agrees_with_every_cell)
{
    smalto_model *model = load("models/pendulum.json");
    smalto_options *options = options_with("work", "0.05");
    smalto_result *result = verify(model, options);
    smalto_options_free(options);
    const size_t count = smalto_result_cell_count(result);
    CU_ASSERT(count > 64);
    for (size_t i = 0; i < count; i++) {
        smalto_bounds own;
        smalto_bounds found;
        double low[2];
        double high[2];
        const smalto_verdict judged = smalto_result_cell(result, i, &own, low, high);
        const double middle[] = {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2};
        CHECK(smalto_result_lookup(result, middle, &found) == judged && found.lower == own.lower &&
                  found.upper == own.upper,
              "the middle of cell %zu", i);
        smalto_result_lookup(result, low, &found);
        CHECK(own.lower <= found.lower && found.lower <= found.upper && found.upper <= own.upper,
              "the corner of cell %zu", i);
    }
    CU_ASSERT(smalto_result_cell(result, count, NULL, NULL, NULL) == SMALTO_UNDECIDED);
    CU_ASSERT(smalto_result_save(result, test_path("out"), NULL) == SMALTO_OK);
    const char *saved = test_read(test_path("out/summary.json"));
    CU_ASSERT(saved != NULL && strcmp(saved, smalto_result_summary(result)) == 0);
    smalto_result_free(result);
    smalto_model_free(model);
}

TEST(library, an_analysis_can_change_the_loaded_model)
{
    smalto_model *model = load("models/walk.json");
    smalto_options *options = options_with("horizon", "2");
    const char *const rates[] = {"p=0.1", "p=0.2", "p=0.3", "p=0.4", "p=0.5"};
    for (size_t i = 0; i < 5; i++) {
        REQUIRE(smalto_options_set(options, "set", rates[i], NULL) == SMALTO_OK);
    }
    REQUIRE(smalto_options_set(options, "initial", "x=2", NULL) == SMALTO_OK);
    smalto_result *result = verify(model, options);
    CU_ASSERT(is_near(smalto_result_mean(result), 0.25));
    smalto_result_free(result);

    smalto_error error;
    REQUIRE(smalto_options_set(options, "network", "other.onnx", NULL) == SMALTO_OK);
    CU_ASSERT(smalto_verify(&result, model, options, &error) == SMALTO_ERR_INPUT && result == NULL);
    CU_ASSERT(strstr(error.message, "load it again") != NULL);
    smalto_options_free(options);
    smalto_model_free(model);
}

TEST(library, mistakes_are_errors_that_change_nothing)
{
    smalto_error error;
    smalto_options *options = options_with("max-cells", "1e3");
    CU_ASSERT(smalto_options_set(options, "max_cells", "5", &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(strstr(error.message, "did you mean \"max-cells\"") != NULL);
    CU_ASSERT(smalto_options_set(options, "max-cells", "0", &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(smalto_options_set(options, "out", "folder", &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(smalto_options_set(options, "aim", NULL, NULL) == SMALTO_ERR_INPUT);
    smalto_model *model = NULL;
    CU_ASSERT(smalto_model_load(&model, "absent.json", options, &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(model == NULL && strstr(error.message, "absent.json") != NULL);
    CU_ASSERT(smalto_model_load_text(&model, "{", NULL, options, NULL) == SMALTO_ERR_INPUT);

    model = load("models/walk.json");
    smalto_result *result = verify(model, options);
    CU_ASSERT(strstr(smalto_result_summary(result), "\"max_cells\": 1000,") != NULL);
    smalto_result_free(result);
    smalto_model_free(model);
    smalto_options_free(options);
}

TEST(library, other_rounding_modes_are_refused)
{
    smalto_model *model = load("models/walk.json");
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t i = 0; i < 3; i++) {
        smalto_result *result = NULL;
        smalto_error error;
        REQUIRE(fesetround(modes[i]) == 0);
        const smalto_status status = smalto_verify(&result, model, NULL, &error);
        fesetround(FE_TONEAREST);
        CU_ASSERT(status == SMALTO_ERR_INPUT && strstr(error.message, "FE_DFL_ENV") != NULL);
    }
    smalto_model_free(model);
}

static void count_round(void *rounds, const smalto_progress *progress)
{
    CU_ASSERT(progress->cells > 0 && progress->mean.lower < 0.29 && progress->mean.upper > 0.286);
    ++*(atomic_int *)rounds;
}

static bool after_three(void *rounds)
{
    return *(atomic_int *)rounds >= 3;
}

TEST(library, cancelling_from_any_thread_keeps_the_bounds)
{
    atomic_int rounds = 0;
    smalto_model *model = load("models/pendulum.json");
    smalto_options *options = options_with("threads", "2");
    smalto_options_on_progress(options, count_round, &rounds);
    smalto_options_on_cancel(options, after_three, &rounds);
    smalto_result *result = verify(model, options);
    CU_ASSERT_STRING_EQUAL(smalto_result_stopped(result), "interrupt");
    CU_ASSERT(rounds >= 3 && smalto_result_mean(result).upper > 0.286);
    smalto_result_free(result);
    smalto_options_free(options);
    smalto_model_free(model);
}

typedef struct {
    const char *path;
    const smalto_model *shared; /* Used instead of the path, if there is one. */
    const smalto_options *options;
    smalto_status status;
    smalto_bounds mean;
    size_t cells;
} job;

static void *run_job(void *context)
{
    job *work = context;
    smalto_model *own = NULL;
    smalto_result *result = NULL;
    if (work->shared == NULL) {
        smalto_model_load(&own, work->path, NULL, NULL);
    }
    work->status = smalto_verify(&result, own != NULL ? own : work->shared, work->options, NULL);
    if (work->status == SMALTO_OK) {
        work->mean = smalto_result_mean(result);
        work->cells = smalto_result_cell_count(result);
    }
    smalto_result_free(result);
    smalto_model_free(own);
    return NULL;
}

TEST(library, analyses_on_several_threads_at_once_give_their_lone_results)
{
    smalto_model *model = load("models/pendulum.json");
    smalto_options *options = options_with("work", "0.03");
    REQUIRE(smalto_options_set(options, "threads", "2", NULL) == SMALTO_OK);
    REQUIRE(smalto_options_set(options, "horizon", "5", NULL) == SMALTO_OK);
    job jobs[] = {{.path = "models/cartpole_tight.json", .options = options},
                  {.path = "models/walk.json", .options = options},
                  {.shared = model, .options = options},
                  {.shared = model, .options = options}};
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        REQUIRE(pthread_create(&threads[i], NULL, run_job, &jobs[i]) == 0);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
    for (size_t i = 0; i < 4; i++) {
        job alone = jobs[i];
        run_job(&alone);
        CHECK(jobs[i].status == SMALTO_OK && jobs[i].cells == alone.cells &&
                  jobs[i].mean.lower == alone.mean.lower && jobs[i].mean.upper == alone.mean.upper,
              "job %zu", i);
    }
    smalto_options_free(options);
    smalto_model_free(model);
}
