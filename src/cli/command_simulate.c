/* smalto simulate: an estimate from random runs, or one saved run taken again. */
#include <inttypes.h>

#include "analysis/simulate.h"
#include "base/array.h"
#include "base/output.h"
#include "cli/command.h"
#include "report/summary.h"
#include "report/trace.h"

enum {
    OWN_RUNS,
    OWN_SEED,
    OWN_CONFIDENCE,
    OWN_TRACE,
    OWN_REPLAY
};

static const option options[] = {
    [OWN_RUNS] = {"runs", "N", "How many runs to make.", "10000", .least = 1,
                  .most = SIMULATE_MOST_RUNS, .kind = OPTION_WHOLE},
    [OWN_SEED] = {"seed", "S", "Where the random draws start. One seed gives one result.", "1",
                  .kind = OPTION_WHOLE},
    [OWN_CONFIDENCE] = {"confidence", "C", "The confidence level of the interval.", "0.95",
                        .least = 0.5, .most = 0.999999999999, .kind = OPTION_NUMBER},
    [OWN_TRACE] = {"trace", "FILE",
                   "Write one run as CSV: the first that failed, or else the first of all.",
                   .kind = OPTION_FILE},
    [OWN_REPLAY] = {"replay", "FILE",
                    "Instead of random runs, take the counterexample that verify saved in this "
                    "summary.json.",
                    .kind = OPTION_FILE},
};

/* What a simulation found; `again` is NULL unless it was a replay. */
typedef struct {
    const model *loop;
    simulate_options asked;
    simulate_result found;
    const replay *again;
    const run_trace *trace; /* NULL if no file needs it. */
} findings;

enum {
    MOST_NOTES = 5
};

static size_t list_notes(phrase notes[MOST_NOTES], const findings *all)
{
    const uint64_t *ends = all->found.ends;
    size_t count = 0;
    if (simulate_misses_worst_case(all->loop)) {
        notes[count++] = phrase_of("Ranges of fault probabilities and worst-case noise were drawn "
                                   "uniformly, so this may understate the worst case.");
    }
    if (all->loop->controller.output_error > 0.0) {
        notes[count++] = phrase_of("The network's outputs were taken without output_error.");
    }
    if (model_ignores_inputs(all->loop)) {
        notes[count++] = summary_note(all->loop, NOTE_IGNORES_INPUTS, NOTE_IGNORES_INPUTS);
    }
    if (ends[RUN_UNDEFINED] > 0) {
        notes[count++] = phrase_of("In %" PRIu64 " of the runs a needed expression had no value, "
                                   "which counts as failure.",
                                   ends[RUN_UNDEFINED]);
    }
    if (ends[RUN_UNSOLVED] > 0) {
        notes[count++] = phrase_of(
            "In %" PRIu64 " of the runs %sthe numbers overflowed. The interval allows for either "
            "outcome of those.",
            ends[RUN_UNSOLVED], all->loop->ode != NULL ? "the ODE was too stiff or " : "");
    }
    return count;
}

static const char *stop_name(const findings *all)
{
    if (all->found.stopped == SIMULATE_EXPIRED) {
        return stop_is_cancelled(all->asked.stop) ? "interrupt" : "time";
    }
    return all->found.stopped == SIMULATE_UNSOLVED ? "unsolved" : "runs";
}

static void write_estimate(cJSON *json, const findings *all)
{
    const simulate_result *found = &all->found;
    json_count(json, "format", 1);
    json_text(json, "model", all->loop->name);
    json_count(json, "horizon", all->loop->horizon);
    json_count(json, "seed", all->asked.seed);
    json_count(json, "runs", found->runs);
    json_count(json, "failures", found->failures);
    json_number(json, "estimate", found->estimate);
    json_number(json, "confidence", all->asked.confidence);
    json_range(json, "interval", found->limits.lo, found->limits.hi);
    cJSON *ends = json_object(json, "ends");
    for (run_end end = RUN_SURVIVED; end < RUN_CANCELLED; end++) {
        json_count(ends, run_end_name(end), found->ends[end]);
    }
    json_text(json, "stopped", stop_name(all));
    phrase notes[MOST_NOTES];
    const size_t count = list_notes(notes, all);
    cJSON *list = json_array(json, "notes");
    for (size_t i = 0; i < count; i++) {
        json_text(list, NULL, notes[i].text);
    }
}

static cJSON *findings_json(const findings *all)
{
    cJSON *json = cJSON_CreateObject();
    if (all->again != NULL) {
        counterexample_write(json, all->loop, &all->again->run);
        json_bool(json, "failed", all->again->run.found);
        json_bool(json, "as_saved", all->again->as_saved);
    } else {
        write_estimate(json, all);
    }
    return json;
}

static void print_estimate(const findings *all)
{
    const simulate_result *found = &all->found;
    terminal_print("%s: %" PRIu64 " of %" PRIu64 " run%s failed %s.\n", all->loop->name,
                   found->failures, found->runs, found->runs == 1 ? "" : "s",
                   phrase_horizon(all->loop).text);
    if (found->runs > 0) {
        terminal_print("Probability of failure from a uniform start: about %s (%s, with %s%% "
                       "confidence).\n",
                       phrase_number(found->estimate, 4).text, phrase_bounds(found->limits).text,
                       phrase_number(100.0 * all->asked.confidence, 12).text);
    }
    if (found->stopped != SIMULATE_DONE) {
        terminal_print("Stopped short of %" PRIu64 " runs: %s.\n", all->asked.runs,
                       found->stopped == SIMULATE_UNSOLVED  ? "too many could not be computed"
                       : stop_is_cancelled(all->asked.stop) ? "interrupted"
                                                            : "the time was up");
    }
    phrase notes[MOST_NOTES];
    const size_t count = list_notes(notes, all);
    for (size_t i = 0; i < count; i++) {
        terminal_print("%s\n", notes[i].text);
    }
}

static void print_replay(const findings *all)
{
    const counterexample *run = &all->again->run;
    terminal_print("%s: the run %s.\n", all->loop->name,
                   trace_outcome(all->loop, &run->trace).text);
    trace_write_text(stdout, all->loop, &run->trace);
    if (run->found) {
        terminal_print("%s\n", trace_evidence(run).text);
    }
    if (!all->again->as_saved) {
        terminal_print("This is not how the saved run went: the model or its network differs.\n");
    }
}

static smalto_status add_trace(output *group, const char *name, const findings *all,
                               smalto_error *error)
{
    FILE *stream = NULL;
    TRY(output_file(&stream, group, name, error));
    trace_write_csv(stream, all->loop, all->trace);
    return SMALTO_OK;
}

static smalto_status add_files(output *group, const void *context, smalto_error *error)
{
    TRY(add_trace(group, "trace.csv", context, error));
    FILE *stream = NULL;
    TRY(output_file(&stream, group, "simulation.json", error));
    return json_write(stream, findings_json(context), error);
}

static smalto_status present(const invocation *call, const findings *all, smalto_error *error)
{
    terminal_clear_progress();
    const folder_request folder = invocation_folder(call, PART_SIMULATE, all->loop);
    if (folder.path != NULL) {
        TRY(invocation_save(&folder, &(folder_content){add_files, all, NULL}, error));
    }
    if (call->own[OWN_TRACE].text != NULL) {
        output *group = NULL;
        TRY(output_begin(&group, NULL, error));
        TRY(output_end(group, add_trace(group, call->own[OWN_TRACE].text, all, error), error));
    }
    if (call->json) {
        TRY(json_write(stdout, findings_json(all), error));
    } else if (all->again != NULL) {
        print_replay(all);
    } else {
        print_estimate(all);
    }
    return SMALTO_OK;
}

static void show_progress(void *context, uint64_t runs, uint64_t failures)
{
    const simulate_options *asked = context;
    terminal_progress("%" PRIu64 " of %" PRIu64 " runs, %" PRIu64 " failed", runs, asked->runs,
                      failures);
}

static smalto_status estimate(invocation *call, const model *loop, smalto_error *error)
{
    findings all = {.loop = loop};
    all.asked = (simulate_options){.runs = call->own[OWN_RUNS].whole,
                                   .seed = call->own[OWN_SEED].whole,
                                   .confidence = call->own[OWN_CONFIDENCE].number,
                                   .threads = invocation_threads(call),
                                   .stop = invocation_stop_token(call),
                                   .progress = show_progress,
                                   .context = &all.asked};
    TRY(simulate_run(&all.found, loop, &all.asked, error));
    run_trace trace = {0};
    smalto_status status = SMALTO_OK;
    if (call->common[COMMON_OUT].text != NULL || call->own[OWN_TRACE].text != NULL) {
        /* A run that has been made once is short enough to make again after the time is up. */
        const stop_token *stop = all.found.runs > 0 ? NULL : all.asked.stop;
        status = simulate_trace(&trace, loop, all.asked.seed, all.found.example, stop, error);
        all.trace = &trace;
    }
    if (status == SMALTO_OK) {
        status = present(call, &all, error);
    }
    run_trace_free(&trace);
    return status;
}

static smalto_status take_again(invocation *call, const model *loop, smalto_error *error)
{
    if (call->own[OWN_RUNS].count + call->own[OWN_SEED].count + call->common[COMMON_INITIAL].count >
        0) {
        terminal_warn("--replay takes the saved start and draws, whatever --runs, --seed and "
                      "--initial say");
    }
    replay again;
    smalto_status status =
        replay_file(&again, loop, call->own[OWN_REPLAY].text, invocation_stop_token(call), error);
    if (status == SMALTO_OK) {
        const findings all = {.loop = again.loop, .again = &again, .trace = &again.run.trace};
        status = present(call, &all, error);
    }
    replay_free(&again);
    return status;
}

static smalto_status simulate_model(invocation *call, const model *loop, smalto_error *error)
{
    const char *trace = call->own[OWN_TRACE].text;
    const char *saved = call->own[OWN_REPLAY].text;
    TRY(inputs_add(&call->inputs, saved, "the run to replay", error));
    const folder_request folder = invocation_folder(call, PART_SIMULATE, loop);
    TRY(folder.path != NULL ? folder_probe(&folder, trace, error)
                            : inputs_probe_outputs(&call->inputs, &trace, 1, error));
    return saved != NULL ? take_again(call, loop, error) : estimate(call, loop, error);
}

static smalto_status run(invocation *call, smalto_error *error)
{
    const model_overrides overrides = invocation_overrides(call);
    model *loop = NULL;
    TRY(invocation_load(&loop, call, &overrides, error));
    const smalto_status status = simulate_model(call, loop, error);
    model_free(loop);
    return status;
}

const command simulate_command = {
    .name = "simulate",
    .operand = "MODEL",
    .summary = "Estimate the probability of failure from random runs.",
    .description = "Runs the model from uniformly drawn starts, and gives the share that failed "
                   "with an exact confidence interval. This is a check on a model and on its "
                   "bounds, and no proof. Whatever the model leaves to the worst case is drawn "
                   "uniformly.",
    .example = "models/pendulum.json --runs 100000 --seed 7",
    .rank = 2,
    .common = TAKES_MODEL | TAKES(COMMON_TIME) | TAKES(COMMON_THREADS) | TAKES(COMMON_OUT),
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
