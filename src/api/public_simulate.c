/* The public simulation: an estimate from random runs, or one saved run taken again. */
#include <stdlib.h>

#include "api/result.h"
#include "base/invariant.h"
#include "report/progress.h"
#include "report/simulation.h"
#include "report/trace.h"
#include "smalto/simulate.h"

struct smalto_simulation {
    api_findings findings;
    simulation_findings found;
    smalto_estimate estimate;
    replay again;
    run_trace example;
    smalto_trace trace; /* Zeros until a run is recorded. */
};

/* `stop` may be NULL. */
static smalto_status record(smalto_simulation *made, const stop_token *stop, smalto_error *error)
{
    const simulation_findings *found = &made->found;
    if (made->trace.run == NULL) {
        TRY(simulate_trace(&made->example, found->loop, found->seed, found->result.example, stop,
                           error));
        made->trace = api_trace(found->loop, &made->example, false);
    }
    return SMALTO_OK;
}

static void report_runs(void *context, uint64_t runs, uint64_t failures)
{
    smalto_progress progress = request_progress(context, "simulate", NULL);
    progress.runs = runs;
    progress.failures = failures;
    const uint64_t all = request_value(context, OPTION_RUNS)->whole;
    request_report(context, progress, progress_of_simulate(runs, all, failures).text);
}

static smalto_status estimate(smalto_simulation *made, api_request *request, smalto_error *error)
{
    const simulate_options asked = {.runs = request_value(request, OPTION_RUNS)->whole,
                                    .seed = request_value(request, OPTION_SEED)->whole,
                                    .confidence = request_value(request, OPTION_CONFIDENCE)->number,
                                    .threads = request_threads(request),
                                    .stop = &request->stop,
                                    .progress = report_runs,
                                    .context = request};
    simulate_result result;
    TRY(simulate_run(&result, made->findings.loop, &asked, error));
    made->found = (simulation_findings){.loop = made->findings.loop,
                                        .runs = asked.runs,
                                        .seed = asked.seed,
                                        .confidence = asked.confidence,
                                        .result = result,
                                        .interrupted = stop_is_cancelled(asked.stop)};
    made->estimate = (smalto_estimate){
        result.runs,      result.failures,           result.estimate,
        asked.confidence, api_bounds(result.limits), simulation_stop_name(&made->found)};
    if (!request_has(request, OPTION_OUT) && !request_has(request, OPTION_TRACE)) {
        return SMALTO_OK;
    }
    /* A run that has been made once is short enough to make again after the time is up. */
    return record(made, result.runs > 0 ? NULL : asked.stop, error);
}

static smalto_status take_again(smalto_simulation *made, const api_request *request,
                                const char *path, smalto_error *error)
{
    if (request_has(request, OPTION_RUNS) || request_has(request, OPTION_SEED) ||
        request_has(request, OPTION_INITIAL)) {
        request_warn(request, "--replay takes the saved start and draws, whatever --runs, --seed "
                              "and --initial say");
    }
    replay *again = &made->again;
    TRY(replay_file(again, made->findings.loop, path, &request->stop, error));
    made->found = (simulation_findings){.loop = again->loop, .again = again};
    made->trace = api_trace(again->loop, &again->run.trace, again->run.confirmed);
    return SMALTO_OK;
}

static smalto_status add_trace(output *group, const char *name, const smalto_trace *trace,
                               smalto_error *error)
{
    FILE *stream = NULL;
    TRY(output_file(&stream, group, name, error));
    trace_write_csv(stream, trace->loop, trace->run);
    return SMALTO_OK;
}

static smalto_status add_files(output *group, const void *context, smalto_error *error)
{
    const smalto_simulation *made = context;
    TRY(add_trace(group, "trace.csv", &made->trace, error));
    FILE *stream = NULL;
    TRY(output_file(&stream, group, "simulation.json", error));
    return json_write(stream, simulation_json(&made->found), error);
}

/* A replay's files speak of the model with the saved constants. */
static folder_request folder_of(const smalto_simulation *made, const char *path)
{
    folder_request folder = findings_folder(&made->findings, PART_SIMULATE, path);
    folder.loop = made->found.loop != NULL ? made->found.loop : folder.loop;
    return folder;
}

static smalto_status save(const smalto_simulation *made, const api_request *request,
                          smalto_error *error)
{
    const folder_request folder = folder_of(made, request_value(request, OPTION_OUT)->text);
    TRY(findings_save(request, &folder, &(folder_content){add_files, made, NULL}, "", error));
    const char *path = request_value(request, OPTION_TRACE)->text;
    if (path == NULL) {
        return SMALTO_OK;
    }
    request_notify(request, SMALTO_NOTICE_SAVING, "");
    output *group = NULL;
    TRY(output_begin(&group, NULL, error));
    return output_end(group, add_trace(group, path, &made->trace, error), error);
}

static smalto_status simulate(smalto_simulation *made, api_request *request, smalto_error *error)
{
    const char *saved_run = request_value(request, OPTION_REPLAY)->text;
    TRY(inputs_add(&made->findings.inputs, saved_run, "the run to replay", error));
    const folder_request folder = folder_of(made, request_value(request, OPTION_OUT)->text);
    TRY(findings_start(request, &folder, request_value(request, OPTION_TRACE)->text, error));
    TRY(saved_run != NULL ? take_again(made, request, saved_run, error)
                          : estimate(made, request, error));

    const smalto_status saved = save(made, request, error);
    text_buffer text;
    TRY(buffer_open(&text, error));
    simulation_write_text(text.stream, &made->found);
    return findings_finish(&made->findings, &text, simulation_json(&made->found), saved, error);
}

smalto_status smalto_simulate(smalto_simulation **simulation, const smalto_model *loaded,
                              const smalto_options *options, smalto_error *error)
{
    *simulation = NULL;
    api_request request;
    TRY(request_begin(&request, options, error));
    smalto_simulation *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return FAIL_MEMORY(error);
    }
    smalto_status status = findings_begin(&made->findings, &request, loaded, error);
    if (status == SMALTO_OK) {
        status = simulate(made, &request, error);
    }
    if (findings_are_whole(&made->findings)) {
        *simulation = made;
    } else {
        smalto_simulation_free(made);
    }
    return status;
}

void smalto_simulation_free(smalto_simulation *simulation)
{
    if (simulation != NULL) {
        run_trace_free(&simulation->example);
        replay_free(&simulation->again);
        findings_free(&simulation->findings);
        free(simulation);
    }
}

const char *smalto_simulation_text(const smalto_simulation *simulation)
{
    return simulation->findings.account.text;
}

const char *smalto_simulation_summary(const smalto_simulation *simulation)
{
    return simulation->findings.account.summary;
}

const smalto_estimate *smalto_simulation_estimate(const smalto_simulation *simulation)
{
    return simulation->found.again == NULL ? &simulation->estimate : NULL;
}

bool smalto_simulation_as_saved(const smalto_simulation *simulation)
{
    return simulation->again.as_saved;
}

smalto_status smalto_simulation_trace(const smalto_trace **trace, smalto_simulation *simulation,
                                      smalto_error *error)
{
    *trace = NULL;
    TRY(invariant_begin(error));
    TRY(record(simulation, NULL, error));
    *trace = &simulation->trace;
    return SMALTO_OK;
}

smalto_status smalto_simulation_save(smalto_simulation *simulation, const char *folder,
                                     smalto_error *error)
{
    const folder_request request = folder_of(simulation, folder);
    TRY(findings_check_later(&request, error));
    TRY(record(simulation, NULL, error));
    return folder_save(NULL, &request, &(folder_content){add_files, simulation, NULL}, error);
}
