/* The public checker of explicit models. */
#include <stdlib.h>

#include "api/objects.h"
#include "base/invariant.h"
#include "markov/check.h"
#include "markov/files/read.h"

static const double DEFAULT_PRECISION = 1e-6;

struct smalto_markov {
    mdp process;
};

struct smalto_answer {
    check_result checked;
    size_t state_count;
    const char *stopped;
};

smalto_status smalto_markov_load(smalto_markov **loaded, const char *path, smalto_error *error)
{
    *loaded = NULL;
    if (path == NULL) {
        return FAIL_INPUT(error, "the Markov model's path is NULL");
    }
    TRY(invariant_begin(error));
    smalto_markov *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return FAIL_MEMORY(error);
    }
    read_notes notes;
    const smalto_status status = read_mdp(&made->process, &notes, path, error);
    if (status != SMALTO_OK) {
        free(made);
        return status;
    }
    *loaded = made;
    return SMALTO_OK;
}

void smalto_markov_free(smalto_markov *loaded)
{
    if (loaded != NULL) {
        mdp_free(&loaded->process);
        free(loaded);
    }
}

size_t smalto_markov_state_count(const smalto_markov *loaded)
{
    return loaded->process.state_count;
}

static smalto_status check(smalto_answer *answer, const mdp *process, const property_list *list,
                           const smalto_options *options, smalto_error *error)
{
    if (list->count != 1) {
        return FAIL_INPUT(error, "the text holds %zu properties; check one at a time", list->count);
    }
    TRY(check_validate(process, list, 0, error));
    const analysis_options asked = common_verify_options(options->values);
    const stop_token stop = api_stop_token(options);
    const solve_settings settings = {
        .precision = asked.has_precision ? asked.precision : DEFAULT_PRECISION,
        .threads = asked.threads > 0 ? asked.threads : verify_default_threads(),
        .stop = &stop,
        .work = asked.time > 0 ? 0 : check_default_work(process, &list->items[0])};
    TRY(check_property(&answer->checked, process, list, 0, &settings, error));
    const solve_end ended = answer->checked.states.ended;
    const bool cancelled = ended == SOLVE_EXPIRED && stop_is_cancelled(&stop);
    answer->stopped = cancelled ? stop_reason_name(STOP_INTERRUPT) : solve_end_name(ended);
    answer->state_count = process->state_count;
    return SMALTO_OK;
}

smalto_status smalto_check(smalto_answer **answer, const smalto_markov *loaded, const char *text,
                           const smalto_options *options, smalto_error *error)
{
    *answer = NULL;
    if (loaded == NULL || text == NULL) {
        return FAIL_INPUT(error, "smalto_check needs a model and a property, not NULL");
    }
    TRY(invariant_begin(error));
    smalto_answer *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return FAIL_MEMORY(error);
    }
    property_list list = {0};
    smalto_status status = property_parse(&list, text, "property", error);
    if (status == SMALTO_OK) {
        status = check(made, &loaded->process, &list, api_options_or_defaults(options), error);
    }
    property_list_free(&list);
    if (status != SMALTO_OK) {
        free(made);
        return status;
    }
    *answer = made;
    return SMALTO_OK;
}

void smalto_answer_free(smalto_answer *answer)
{
    if (answer != NULL) {
        solve_result_free(&answer->checked.states);
        free(answer);
    }
}

smalto_bounds smalto_answer_initial(const smalto_answer *answer)
{
    return api_bounds(answer->checked.initial);
}

smalto_bounds smalto_answer_state(const smalto_answer *answer, size_t state)
{
    const solve_result *states = &answer->checked.states;
    if (state >= answer->state_count) {
        return (smalto_bounds){0, 1};
    }
    return (smalto_bounds){states->lower[state], states->upper[state]};
}

smalto_verdict smalto_answer_verdict(const smalto_answer *answer)
{
    if (answer->checked.answer == ANSWER_TRUE) {
        return SMALTO_SAFE;
    }
    return answer->checked.answer == ANSWER_FALSE ? SMALTO_UNSAFE : SMALTO_UNDECIDED;
}

const char *smalto_answer_stopped(const smalto_answer *answer)
{
    return answer->stopped;
}
