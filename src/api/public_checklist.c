/* The public check of a file against a list of properties. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/answer.h"
#include "api/findings.h"

struct smalto_checklist {
    api_account account;
    smalto_size size;
    size_t count;
    smalto_answer *answers;
};

/* What is needed only while checking. */
typedef struct {
    api_request request;
    property_list properties;
    input_list inputs;
    smalto_markov *loaded;
    double load_seconds;
    check_outcome *outcomes;
} check_job;

static smalto_status read_properties(check_job *job, smalto_error *error)
{
    const option_value *given = request_value(&job->request, OPTION_PROPERTY);
    if (given->count == 0) {
        return FAIL_INPUT(error, "there is nothing to check; give the option property");
    }
    for (size_t i = 0; i < given->count; i++) {
        const char *text = given->texts[i];
        /* Every property has a "[" or a "?", and no sensible file name does. */
        TRY(strpbrk(text, "[?<>") != NULL && access(text, F_OK) != 0
                ? property_parse(&job->properties, text, "--property", error)
                : property_read(&job->properties, text, error));
        TRY(inputs_add(&job->inputs, text, "a file of properties", error));
    }
    bool bounded = false;
    for (size_t i = 0; i < job->properties.count; i++) {
        bounded |= job->properties.items[i].compare != RELATION_QUERY;
    }
    if (request_has(&job->request, OPTION_REQUIRE_SAFE) && !bounded) {
        return FAIL_INPUT(error, "--require-safe needs a property with a bound, such as "
                                 "'P<=0.1 [ F \"fail\" ]'");
    }
    return SMALTO_OK;
}

static smalto_status load(check_job *job, const char *path, smalto_error *error)
{
    const double start = clock_now();
    TRY(smalto_markov_load(&job->loaded, path, error));
    job->load_seconds = clock_now() - start;
    const read_notes notes = job->loaded->notes;
    if (notes.unlabelled) {
        request_warn(&job->request,
                     "%s has no .lab file beside it, so state 0 is initial and no other label is "
                     "known",
                     path);
    }
    if (notes.deadlocks > 0) {
        request_warn(&job->request,
                     "%s: states without transitions (%zu) were given a self-loop and the label "
                     "\"deadlock\"",
                     path, notes.deadlocks);
    }
    for (size_t i = 0; i < job->properties.count; i++) {
        TRY(check_validate(&job->loaded->process, &job->properties, i, error));
    }
    return SMALTO_OK;
}

static smalto_status check_all(smalto_checklist *made, check_job *job, smalto_error *error)
{
    made->size = job->loaded->size;
    made->answers = calloc(job->properties.count, sizeof *made->answers);
    job->outcomes = calloc(job->properties.count, sizeof *job->outcomes);
    if (made->answers == NULL || job->outcomes == NULL) {
        return FAIL_MEMORY(error);
    }
    made->count = job->properties.count;
    request_notify(&job->request, SMALTO_NOTICE_STARTING, "");
    const mdp *process = &job->loaded->process;
    for (size_t i = 0; i < made->count; i++) {
        TRY(answer_find(&made->answers[i], &job->request, process, &job->properties, i, error));
        job->outcomes[i] = made->answers[i].outcome;
    }
    const check_findings found = {.process = process,
                                  .initial_states = mdp_labelled(process, "init")->count,
                                  .properties = &job->properties,
                                  .outcomes = job->outcomes,
                                  .load_seconds = job->load_seconds,
                                  .seconds = clock_now() - job->request.started};
    text_buffer text;
    TRY(buffer_open(&text, error));
    check_write_text(text.stream, &found);
    return account_make(&made->account, &text, check_json(&found), error);
}

static smalto_status check_file(smalto_checklist *made, check_job *job, const char *path,
                                const smalto_options *options, smalto_error *error)
{
    if (path == NULL) {
        return FAIL_INPUT(error, "the Markov model's path is NULL");
    }
    TRY(request_begin(&job->request, options, error));
    TRY(read_properties(job, error));
    TRY(inputs_add_explicit(&job->inputs, path, error));
    TRY(answer_check_outputs(&job->request, &job->inputs, error));
    TRY(load(job, path, error));
    return check_all(made, job, error);
}

smalto_status smalto_check_file(smalto_checklist **checklist, const char *path,
                                const smalto_options *options, smalto_error *error)
{
    *checklist = calloc(1, sizeof **checklist);
    check_job job = {0};
    const smalto_status status = *checklist != NULL
                                     ? check_file(*checklist, &job, path, options, error)
                                     : FAIL_MEMORY(error);
    property_list_free(&job.properties);
    inputs_free(&job.inputs);
    smalto_markov_free(job.loaded);
    free(job.outcomes);
    if (status != SMALTO_OK) {
        smalto_checklist_free(*checklist);
        *checklist = NULL;
    }
    return status;
}

void smalto_checklist_free(smalto_checklist *checklist)
{
    if (checklist != NULL) {
        for (size_t i = 0; i < checklist->count; i++) {
            answer_clear(&checklist->answers[i]);
        }
        free(checklist->answers);
        account_free(&checklist->account);
        free(checklist);
    }
}

smalto_verdict smalto_checklist_verdict(const smalto_checklist *checklist)
{
    bool held = false;
    bool open = false;
    for (size_t i = 0; i < checklist->count; i++) {
        const check_answer answer = checklist->answers[i].outcome.answer;
        if (answer == ANSWER_FALSE) {
            return SMALTO_UNSAFE;
        }
        held |= answer == ANSWER_TRUE;
        open |= answer == ANSWER_UNDECIDED;
    }
    return held && !open ? SMALTO_SAFE : SMALTO_UNDECIDED;
}

const char *smalto_checklist_text(const smalto_checklist *checklist)
{
    return checklist->account.text;
}

const char *smalto_checklist_summary(const smalto_checklist *checklist)
{
    return checklist->account.summary;
}

const smalto_size *smalto_checklist_size(const smalto_checklist *checklist)
{
    return &checklist->size;
}

size_t smalto_checklist_count(const smalto_checklist *checklist)
{
    return checklist->count;
}

const smalto_answer *smalto_checklist_answer(const smalto_checklist *checklist, size_t index)
{
    return index < checklist->count ? &checklist->answers[index] : NULL;
}
