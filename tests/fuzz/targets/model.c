/* Loads any text as a model file, and takes a few steps of what loads. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/targets/require.h"
#include "system/load.h"
#include "system/run.h"

enum {
    STEPS = 3
};

static void run(const model *loop)
{
    gsl_rng *generator = gsl_rng_alloc(gsl_rng_taus2);
    runner *machine = runner_new(loop, NULL);
    double *start = calloc(loop->state_count, sizeof *start);
    require(generator != NULL && machine != NULL && start != NULL);
    const run_source source = run_random_source(generator);
    run_trace trace = {0};
    run_random_start(start, loop, generator);
    require(run_whole(machine, start, STEPS, &source, &trace) != RUN_GOING);
    require(trace.probability >= 0.0 && trace.probability <= 1.0);
    run_trace_free(&trace);
    free(start);
    runner_free(machine);
    gsl_rng_free(generator);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    require(text != NULL);
    /* With these, no input can open a file outside that folder. */
    const model_overrides overrides = {.network_dir = "models/networks", .unshielded = true};
    model *loop = NULL;
    smalto_error error = {0};
    if (model_load_text(&loop, text, NULL, &overrides, &error) == SMALTO_OK) {
        run(loop);
        model *again = NULL;
        require(model_reload(&again, loop, NULL, &error) == SMALTO_OK);
        model_free(again);
    } else {
        require(error.status == SMALTO_ERR_INPUT && strncmp(error.message, "model:", 6) == 0);
    }
    model_free(loop);
    free(text);
    return 0;
}
