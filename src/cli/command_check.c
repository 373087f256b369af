/* smalto check: model-check an explicit chain or decision process. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/json.h"
#include "base/number.h"
#include "base/output.h"
#include "cli/command.h"
#include "markov/check.h"
#include "markov/files/read.h"
#include "report/check_tables.h"

enum {
    OWN_PROPERTY,
    OWN_PRECISION,
    OWN_VALUES,
    OWN_STRATEGY,
    OWN_REQUIRE_SAFE
};

static const option options[] = {
    [OWN_PROPERTY] = {"property", "TEXT|FILE",
                      "A property in PRISM's syntax, or a file of them. The first is the one "
                      "that --values and --strategy describe.",
                      .kind = OPTION_TEXT, .repeats = true, .required = true},
    [OWN_PRECISION] = {"precision", "E", "The widest enclosure to accept at any state.", "1e-6",
                       .least = 0, .most = 1, .kind = OPTION_NUMBER, .above = true},
    [OWN_VALUES] = {"values", "FILE", "Write every state's bounds as CSV.", .kind = OPTION_FILE},
    [OWN_STRATEGY] = {"strategy", "FILE", "Write the optimal strategy as CSV.",
                      .kind = OPTION_FILE},
    [OWN_REQUIRE_SAFE] = {"require-safe", NULL,
                          "Exit with status 1 if a property's bound, such as P<=0.1, does not "
                          "hold, and with 4 if one stays undecided.",
                          .kind = OPTION_FLAG},
};

typedef struct {
    interval value;
    check_answer answer;
    const char *stopped;
    double seconds;
} outcome;

typedef struct {
    invocation *call;
    property_list properties;
    mdp process;
    double load_seconds;
    outcome *outcomes; /* For each property. */
} check_job;

/* Every property has a "[" or a "?", and no sensible file name does. */
static smalto_status read_properties(check_job *job, smalto_error *error)
{
    const option_value *given = &job->call->own[OWN_PROPERTY];
    for (size_t i = 0; i < given->count; i++) {
        const char *text = given->texts[i];
        const bool inline_text = strpbrk(text, "[?<>") != NULL || text[0] == '\0';
        TRY(inline_text && access(text, F_OK) != 0
                ? property_parse(&job->properties, text, "--property", error)
                : property_read(&job->properties, text, error));
    }
    bool bounded = false;
    for (size_t i = 0; i < job->properties.count; i++) {
        bounded |= job->properties.items[i].compare != RELATION_QUERY;
    }
    if (job->call->own[OWN_REQUIRE_SAFE].count > 0 && !bounded) {
        return FAIL_INPUT(error, "--require-safe needs a property with a bound, such as "
                                 "'P<=0.1 [ F \"fail\" ]'");
    }
    return SMALTO_OK;
}

static smalto_status probe_outputs(invocation *call, smalto_error *error)
{
    const option_value *properties = &call->own[OWN_PROPERTY];
    for (size_t i = 0; i < properties->count; i++) {
        TRY(inputs_add(&call->inputs, properties->texts[i], "a file of properties", error));
    }
    TRY(inputs_add_explicit(&call->inputs, call->operand, error));
    const char *const paths[] = {call->own[OWN_VALUES].text, call->own[OWN_STRATEGY].text};
    return inputs_probe_outputs(&call->inputs, paths, COUNT_OF(paths), error);
}

static smalto_status load(check_job *job, smalto_error *error)
{
    const char *path = job->call->operand;
    const double start = clock_now();
    read_notes notes;
    TRY(read_mdp(&job->process, &notes, path, error));
    job->load_seconds = clock_now() - start;
    if (notes.unlabelled) {
        terminal_warn("%s has no .lab file beside it, so state 0 is initial and no other label is "
                      "known",
                      path);
    }
    if (notes.deadlocks > 0) {
        terminal_warn("%s: states without transitions (%zu) were given a self-loop and the label "
                      "\"deadlock\"",
                      path, notes.deadlocks);
    }
    for (size_t i = 0; i < job->properties.count; i++) {
        TRY(check_validate(&job->process, &job->properties, i, error));
    }
    return SMALTO_OK;
}

static smalto_status save_tables(const check_job *job, const solve_result *result,
                                 smalto_error *error)
{
    output *group;
    TRY(output_begin(&group, NULL, error));
    for (int own = OWN_VALUES; own <= OWN_STRATEGY; own++) {
        if (job->call->own[own].count == 0) {
            continue;
        }
        FILE *stream;
        const smalto_status status = output_file(&stream, group, job->call->own[own].text, error);
        if (status != SMALTO_OK) {
            output_abandon(group);
            return status;
        }
        (own == OWN_VALUES ? check_write_values : check_write_strategy)(stream, &job->process,
                                                                        result);
    }
    return output_commit(group, error);
}

static smalto_status check_one(check_job *job, size_t index, const stop_token *stop,
                               smalto_error *error)
{
    const invocation *call = job->call;
    const bool timed = call->common[COMMON_TIME].count > 0;
    const solve_settings settings = {
        .precision = call->own[OWN_PRECISION].number,
        .threads = invocation_threads(call),
        .stop = stop,
        .work = timed ? 0 : check_default_work(&job->process, &job->properties.items[index]),
        .wants_strategy = index == 0 && call->own[OWN_STRATEGY].count > 0};
    const double start = clock_now();
    check_result result;
    TRY(check_property(&result, &job->process, &job->properties, index, &settings, error));
    const bool interrupted = result.states.ended == SOLVE_EXPIRED && stop_is_cancelled(stop);
    job->outcomes[index] = (outcome){
        result.initial, result.answer,
        interrupted ? "interrupt" : solve_end_name(result.states.ended), clock_now() - start};
    if (result.states.ended != SOLVE_PRECISE && !interrupted) {
        terminal_warn("%.200s: some bounds are wider than asked, but all hold; %s",
                      job->properties.items[index].text,
                      result.states.ended == SOLVE_STALLED ? "rounding allows no narrower ones"
                      : timed                              ? "a longer --time may narrow them"
                              : "--time SECONDS lifts the limit on work that stopped them");
    }
    const smalto_status status = index == 0 ? save_tables(job, &result.states, error) : SMALTO_OK;
    solve_result_free(&result.states);
    return status;
}

static void write_outcome(cJSON *json, const property *asked, const outcome *found)
{
    json_text(json, "property", asked->text);
    json_text(json, "name", asked->name);
    json_number(json, "lower", found->value.lo);
    json_number(json, "upper", found->value.hi);
    json_text(json, "result", check_answer_name(found->answer));
    json_text(json, "stopped", found->stopped);
    json_number(json, "solve_seconds", found->seconds);
}

static cJSON *check_json(const check_job *job)
{
    cJSON *json = cJSON_CreateObject();
    json_count(json, "format", 1);
    write_outcome(json, &job->properties.items[0], &job->outcomes[0]);
    cJSON *properties = json_array(json, "properties");
    for (size_t i = 0; i < job->properties.count; i++) {
        cJSON *entry = json_object(properties, NULL);
        write_outcome(entry, &job->properties.items[i], &job->outcomes[i]);
    }
    json_text(json, "kind", mdp_kind_name(&job->process));
    json_count(json, "states", job->process.state_count);
    json_count(json, "choices", job->process.row_count);
    json_count(json, "transitions", job->process.transition_count);
    json_count(json, "initial_states", mdp_labelled(&job->process, "init")->count);
    json_number(json, "load_seconds", job->load_seconds);
    json_number(json, "seconds", clock_now() - job->call->started);
    return json;
}

/* Shows a digit or two beyond those on which the ends agree. */
static void print_value(interval value)
{
    char lower[NUMBER_TEXT_SIZE];
    char upper[NUMBER_TEXT_SIZE];
    if (value.lo == value.hi) {
        number_format(lower, value.lo);
        terminal_print("%s", lower);
        return;
    }
    const int digits = (int)fmin(fmax(log10(value.hi / (value.hi - value.lo)) + 2.0, 6.0), 17.0);
    terminal_print("[%s, %s]", number_format_down(lower, value.lo, digits),
                   number_format_up(upper, value.hi, digits));
}

/* A property may be written over several lines. */
static void print_lines(const char *text)
{
    for (size_t length = strcspn(text, "\n"); text[length] != '\0'; length = strcspn(text, "\n")) {
        terminal_print("%.*s\n", (int)length, text);
        text += length + 1;
    }
    terminal_print("%s\n", text);
}

static void print_text(const check_job *job)
{
    const mdp *process = &job->process;
    const size_t initial = mdp_labelled(process, "init")->count;
    terminal_print("%s: %zu states (%zu initial), %zu choices, %zu transitions\n",
                   mdp_kind_name(process), process->state_count, initial, process->row_count,
                   process->transition_count);
    for (size_t i = 0; i < job->properties.count; i++) {
        const property *asked = &job->properties.items[i];
        const char *answer = check_answer_name(job->outcomes[i].answer);
        if (asked->name != NULL) {
            terminal_print("\"%s\": ", asked->name);
        }
        print_lines(asked->text);
        terminal_print("  ");
        if (answer != NULL) {
            terminal_print("%s, with probability ", answer);
        }
        print_value(job->outcomes[i].value);
        terminal_print("%s\n", initial > 1 ? " over the initial states" : "");
    }
}

static exit_status judge(const check_job *job)
{
    exit_status status = STATUS_RAN;
    for (size_t i = 0; i < job->properties.count; i++) {
        if (job->outcomes[i].answer == ANSWER_FALSE) {
            return STATUS_VIOLATED;
        }
        status = job->outcomes[i].answer == ANSWER_UNDECIDED ? STATUS_UNDECIDED : status;
    }
    return status;
}

static smalto_status check_all(check_job *job, smalto_error *error)
{
    TRY(read_properties(job, error));
    TRY(probe_outputs(job->call, error));
    TRY(load(job, error));
    job->outcomes = arena_array(&job->call->memory, job->properties.count, sizeof(outcome));
    if (job->outcomes == NULL) {
        return FAIL_MEMORY(error);
    }
    const stop_token *stop = invocation_stop_token(job->call);
    for (size_t i = 0; i < job->properties.count; i++) {
        TRY(check_one(job, i, stop, error));
    }
    if (job->call->json) {
        TRY(json_write(stdout, check_json(job), error));
    } else {
        print_text(job);
    }
    if (job->call->own[OWN_REQUIRE_SAFE].count > 0) {
        job->call->status = judge(job);
    }
    return SMALTO_OK;
}

static smalto_status run(invocation *call, smalto_error *error)
{
    check_job job = {.call = call};
    const smalto_status status = check_all(&job, error);
    property_list_free(&job.properties);
    mdp_free(&job.process);
    return status;
}

const command check_command = {
    .name = "check",
    .operand = "FILE",
    .summary = "Model-check an explicit DTMC, MDP, interval DTMC or IMDP.",
    .description = "FILE is a PRISM .tra file, with its .lab file beside it, or a Storm DRN file. "
                   "Every answer is an interval that is proved to hold the probability.",
    .example = "model.tra --property 'Pmax=? [ F<=10 \"fail\" ]'",
    .rank = 6,
    .common = TAKES(COMMON_TIME) | TAKES(COMMON_THREADS),
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
