/* The public explicit model, and the answer to one property. */
#include <stdlib.h>
#include <string.h>

#include "api/answer.h"
#include "base/array.h"
#include "base/count.h"
#include "base/invariant.h"
#include "base/output.h"
#include "report/check_tables.h"

static smalto_status load(smalto_markov *made, const char *path, smalto_error *error)
{
    if (path == NULL) {
        return FAIL_INPUT(error, "the Markov model's path is NULL");
    }
    TRY(invariant_begin(error));
    const mdp *process = &made->process;
    TRY(read_mdp(&made->process, &made->notes, path, error));
    made->size = (smalto_size){process->state_count, process->row_count, process->transition_count};
    TRY(inputs_add_explicit(&made->inputs, path, error));
    return invariant_status(error);
}

smalto_status smalto_markov_load(smalto_markov **loaded, const char *path, smalto_error *error)
{
    *loaded = calloc(1, sizeof **loaded);
    const smalto_status status = *loaded != NULL ? load(*loaded, path, error) : FAIL_MEMORY(error);
    if (status != SMALTO_OK) {
        smalto_markov_free(*loaded);
        *loaded = NULL;
    }
    return status;
}

void smalto_markov_free(smalto_markov *loaded)
{
    if (loaded != NULL) {
        mdp_free(&loaded->process);
        inputs_free(&loaded->inputs);
        free(loaded);
    }
}

size_t smalto_markov_state_count(const smalto_markov *loaded)
{
    return loaded->size.states;
}

const smalto_size *smalto_markov_size(const smalto_markov *loaded)
{
    return &loaded->size;
}

smalto_status answer_check_outputs(const api_request *request, const input_list *inputs,
                                   smalto_error *error)
{
    const char *const paths[] = {request_value(request, OPTION_VALUES_FILE)->text,
                                 request_value(request, OPTION_STRATEGY)->text};
    return inputs_check_writable(inputs, paths, COUNT_OF(paths), error);
}

static smalto_status add_tables(output *group, const api_request *request, const mdp *process,
                                const solve_result *states, smalto_error *error)
{
    FILE *stream = NULL;
    if (request_has(request, OPTION_VALUES_FILE)) {
        TRY(output_file(&stream, group, request_value(request, OPTION_VALUES_FILE)->text, error));
        check_write_values(stream, process, states);
    }
    if (request_has(request, OPTION_STRATEGY)) {
        TRY(output_file(&stream, group, request_value(request, OPTION_STRATEGY)->text, error));
        check_write_strategy(stream, process, states);
    }
    return SMALTO_OK;
}

static const char *remedy(solve_end ended, bool timed)
{
    if (ended == SOLVE_STALLED) {
        return "rounding allows no narrower ones";
    }
    return timed ? "a longer --time may narrow them"
                 : "--time SECONDS lifts the limit on work that stopped them";
}

smalto_status answer_find(smalto_answer *answer, const api_request *request, const mdp *process,
                          const property_list *list, size_t index, smalto_error *error)
{
    const property *asked = &list->items[index];
    answer->property = strdup(asked->text);
    answer->name = asked->name != NULL ? strdup(asked->name) : NULL;
    if (answer->property == NULL || (asked->name != NULL && answer->name == NULL)) {
        return FAIL_MEMORY(error);
    }
    const bool timed = request_has(request, OPTION_TIME);
    const solve_settings settings = {
        .precision = request_has(request, OPTION_PRECISION)
                         ? request_value(request, OPTION_PRECISION)->number
                         : CHECK_DEFAULT_PRECISION,
        .threads = request_threads(request),
        .stop = &request->stop,
        .work = timed ? 0 : check_default_work(process, asked),
        .wants_strategy = index == 0 && request_has(request, OPTION_STRATEGY)};
    const double start = clock_now();
    check_result result;
    TRY(check_property(&result, process, list, index, &settings, error));
    const solve_end ended = result.states.ended;
    const bool interrupted = ended == SOLVE_EXPIRED && stop_is_cancelled(settings.stop);
    answer->outcome =
        (check_outcome){result.initial, result.answer,
                        interrupted ? "interrupt" : solve_end_name(ended), clock_now() - start};
    if (ended != SOLVE_PRECISE && !interrupted) {
        request_warn(request, "%.200s: some bounds are wider than asked, but all hold; %s",
                     asked->text, remedy(ended, timed));
    }
    if (index > 0) {
        solve_result_free(&result.states);
        return invariant_status(error);
    }
    answer->states = result.states;
    answer->state_count = process->state_count;
    output *group = NULL;
    TRY(output_begin(&group, NULL, error));
    return output_end(group, add_tables(group, request, process, &answer->states, error), error);
}

void answer_clear(smalto_answer *answer)
{
    solve_result_free(&answer->states);
    free(answer->property);
    free(answer->name);
}

static smalto_status check(smalto_answer *answer, property_list *list, const smalto_markov *loaded,
                           const char *text, const smalto_options *options, smalto_error *error)
{
    if (loaded == NULL || text == NULL) {
        return FAIL_INPUT(error, "smalto_check needs a model and a property, not NULL");
    }
    api_request request;
    TRY(request_begin(&request, options, error));
    TRY(property_parse(list, text, "property", error));
    if (list->count != 1) {
        return FAIL_INPUT(error, "the text holds %zu properties; check one at a time", list->count);
    }
    TRY(check_validate(&loaded->process, list, 0, error));
    TRY(answer_check_outputs(&request, &loaded->inputs, error));
    request_notify(&request, SMALTO_NOTICE_STARTING, "");
    return answer_find(answer, &request, &loaded->process, list, 0, error);
}

smalto_status smalto_check(smalto_answer **answer, const smalto_markov *loaded, const char *text,
                           const smalto_options *options, smalto_error *error)
{
    *answer = calloc(1, sizeof **answer);
    property_list list = {0};
    const smalto_status status =
        *answer != NULL ? check(*answer, &list, loaded, text, options, error) : FAIL_MEMORY(error);
    property_list_free(&list);
    if (status != SMALTO_OK) {
        smalto_answer_free(*answer);
        *answer = NULL;
    }
    return status;
}

void smalto_answer_free(smalto_answer *answer)
{
    if (answer != NULL) {
        answer_clear(answer);
        free(answer);
    }
}

const char *smalto_answer_property(const smalto_answer *answer)
{
    return answer->property;
}

const char *smalto_answer_name(const smalto_answer *answer)
{
    return answer->name;
}

smalto_bounds smalto_answer_initial(const smalto_answer *answer)
{
    return api_bounds(answer->outcome.value);
}

size_t smalto_answer_read(const smalto_answer *answer, size_t first, size_t count,
                          smalto_bounds *bounds)
{
    count = first < answer->state_count ? smaller(count, answer->state_count - first) : 0;
    for (size_t i = 0; i < count; i++) {
        bounds[i] =
            (smalto_bounds){answer->states.lower[first + i], answer->states.upper[first + i]};
    }
    return count;
}

smalto_bounds smalto_answer_state(const smalto_answer *answer, size_t state)
{
    smalto_bounds bounds = {0, 1};
    smalto_answer_read(answer, state, 1, &bounds);
    return bounds;
}

smalto_verdict smalto_answer_verdict(const smalto_answer *answer)
{
    if (answer->outcome.answer == ANSWER_TRUE) {
        return SMALTO_SAFE;
    }
    return answer->outcome.answer == ANSWER_FALSE ? SMALTO_UNSAFE : SMALTO_UNDECIDED;
}

const char *smalto_answer_stopped(const smalto_answer *answer)
{
    return answer->outcome.stopped;
}
