#include "api/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/invariant.h"

smalto_status account_make(api_account *account, text_buffer *text, cJSON *json,
                           smalto_error *error)
{
    smalto_status status = buffer_close(text, json_print(&account->summary, json, error), error);
    account->text = text->text;
    if (status == SMALTO_OK) {
        status = invariant_status(error);
    }
    if (status != SMALTO_OK) {
        account_free(account);
    }
    return status;
}

void account_free(api_account *account)
{
    free(account->text);
    free(account->summary);
    *account = (api_account){0};
}

static bool same_text(const char *first, const char *second)
{
    return first == NULL || second == NULL ? first == second : strcmp(first, second) == 0;
}

static bool same_texts(const char *const *first, const char *const *second, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!same_text(first[i], second[i])) {
            return false;
        }
    }
    return true;
}

bool overrides_ask_the_same(const model_overrides *first, const model_overrides *second)
{
    return same_text(first->horizon, second->horizon) &&
           same_text(first->threshold, second->threshold) &&
           first->set_count == second->set_count &&
           same_texts(first->set, second->set, first->set_count) &&
           first->initial_count == second->initial_count &&
           same_texts(first->initial, second->initial, first->initial_count);
}

static bool differs(const char *asked, const char *used)
{
    return asked != NULL && !same_text(asked, used);
}

static smalto_status refuse_other_files(smalto_error *error)
{
    return FAIL_INPUT(error, "a loaded model's networks cannot change, nor can its shield; load it "
                             "again with these options");
}

/* A copy, since a later save needs it when the options may be gone. */
static smalto_status keep_view(api_findings *findings, const api_request *request,
                               smalto_error *error)
{
    const char *axes = request_value(request, OPTION_AXES)->text;
    const option_value *given = request_value(request, OPTION_SLICE);
    const char **slices = arena_array(&findings->memory, given->count + 1, sizeof *slices);
    findings->view = (view_request){axes != NULL ? arena_text(&findings->memory, axes) : NULL,
                                    slices, given->count};
    bool kept = slices != NULL && (axes == NULL || findings->view.axes != NULL);
    for (size_t i = 0; kept && i < given->count; i++) {
        slices[i] = arena_text(&findings->memory, given->texts[i]);
        kept = slices[i] != NULL;
    }
    return kept ? SMALTO_OK : FAIL_MEMORY(error);
}

smalto_status findings_begin_compared(api_findings *findings, const api_request *request,
                                      const smalto_model *loaded, smalto_error *error)
{
    if (loaded == NULL) {
        return FAIL_INPUT(error, "the model is NULL; load one first");
    }
    const model_overrides asked = request_overrides(request);
    const model_overrides *used = model_overrides_used(loaded->loop);
    if (differs(asked.network_dir, used->network_dir) || differs(asked.shield, used->shield)) {
        return refuse_other_files(error);
    }
    if (!overrides_ask_the_same(&asked, used) &&
        !overrides_ask_the_same(&asked, &(model_overrides){0})) {
        TRY(model_reload(&findings->variant, loaded->loop, &asked, error));
    }
    findings->loop = findings->variant != NULL ? findings->variant : loaded->loop;
    TRY(inputs_add_all(&findings->inputs, &loaded->inputs, error));
    return keep_view(findings, request, error);
}

smalto_status findings_begin(api_findings *findings, const api_request *request,
                             const smalto_model *loaded, smalto_error *error)
{
    if (loaded != NULL && differs(request_value(request, OPTION_NETWORK)->text,
                                  model_overrides_used(loaded->loop)->network)) {
        return refuse_other_files(error);
    }
    return findings_begin_compared(findings, request, loaded, error);
}

smalto_status findings_share(analysis_options *asked, const api_findings *findings,
                             const api_request *request, smalto_error *error)
{
    asked->pool = request->options->pool;
    if (asked->pool != NULL && findings->loop->path == NULL) {
        return FAIL_INPUT(error, "workers cannot load a model that was given as text; load it from "
                                 "a file that they can read too");
    }
    return SMALTO_OK;
}

folder_request findings_folder(const api_findings *findings, folder_part command, const char *path)
{
    return (folder_request){
        .path = path, .command = command, .loop = findings->loop, .inputs = &findings->inputs};
}

smalto_status findings_start(const api_request *request, const folder_request *folder,
                             const char *other, smalto_error *error)
{
    TRY(folder->path != NULL ? folder_check(folder, other, error)
                             : inputs_check_writable(folder->inputs, &other, 1, error));
    request_notify(request, SMALTO_NOTICE_STARTING, "");
    return SMALTO_OK;
}

void findings_tell(const api_request *request, const folder_request *folder,
                   const folder_outcome *outcome)
{
    for (folder_part part = 0; part < PART_COUNT; part++) {
        if (outcome->moved[part]) {
            request_warn(request, "earlier results in %s have moved to its folder %s", folder->path,
                         folder_archive(part));
        }
    }
    if (outcome->renamed) {
        request_warn(request,
                     "%s has a file of your own under the name of a result, so that result's name "
                     "starts with " FOLDER_PREFIX,
                     folder->path);
    }
}

smalto_status findings_save(const api_request *request, const folder_request *folder,
                            const folder_content *content, const char *notice, smalto_error *error)
{
    if (folder->path == NULL) {
        return SMALTO_OK;
    }
    request_notify(request, SMALTO_NOTICE_SAVING, notice);
    folder_outcome outcome;
    TRY(folder_save(&outcome, folder, content, error));
    findings_tell(request, folder, &outcome);
    return SMALTO_OK;
}

smalto_status findings_finish(api_findings *findings, text_buffer *text, cJSON *json,
                              smalto_status saved, smalto_error *error)
{
    if (saved == SMALTO_OK) {
        return account_make(&findings->account, text, json, error);
    }
    if (account_make(&findings->account, text, json, NULL) == SMALTO_OK &&
        saved == SMALTO_ERR_INTERNAL) {
        account_free(&findings->account);
    }
    return saved;
}

smalto_status findings_check_later(const folder_request *folder, smalto_error *error)
{
    if (folder->path == NULL) {
        return FAIL_INPUT(error, "the output folder is NULL; use \".\" for the current one");
    }
    TRY(invariant_begin(error));
    return folder_check(folder, NULL, error);
}

void findings_free(api_findings *findings)
{
    account_free(&findings->account);
    inputs_free(&findings->inputs);
    arena_free(&findings->memory);
    model_free(findings->variant);
}
