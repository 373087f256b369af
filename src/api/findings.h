/* What every analysis of a model goes through, and what each object that it makes holds:
 *
 *     findings_begin, its own checks, findings_start, the analysis, findings_save, findings_finish
 */
#ifndef SMALTO_API_FINDINGS_H
#define SMALTO_API_FINDINGS_H

#include "api/folder.h"
#include "api/request.h"
#include "base/buffer.h"
#include "base/json.h"
#include "report/view.h"
#include "smalto/model.h"

struct smalto_model {
    model *loop;
    input_list inputs;
};

/* An analysis for people and for programs. Both are from malloc, or both NULL. */
typedef struct {
    char *text, *summary;
} api_account;

/* Takes over the open `text` and the JSON, even on failure. It refuses after a broken invariant. */
smalto_status account_make(api_account *account, text_buffer *text, cJSON *json,
                           smalto_error *error);
void account_free(api_account *account);

/* A zeroed one is empty. */
typedef struct {
    const model *loop;
    model *variant;    /* What `loop` is if the options changed the model; otherwise NULL. */
    input_list inputs; /* The files that were read, which no output may replace. */
    view_request view;
    api_account account;
    arena memory;
} api_findings;

/* Applies the request to the model, which may be NULL. Free the findings either way. */
smalto_status findings_begin(api_findings *findings, const api_request *request,
                             const smalto_model *loaded, smalto_error *error);

/* The same for one of several models, whatever network the request names. */
smalto_status findings_begin_compared(api_findings *findings, const api_request *request,
                                      const smalto_model *loaded, smalto_error *error);

/* Has the analysis use the request's workers, if there are any and they can load the model. */
smalto_status findings_share(analysis_options *asked, const api_findings *findings,
                             const api_request *request, smalto_error *error);

/* The folder at `path` for these findings of a command. */
folder_request findings_folder(const api_findings *findings, folder_part command, const char *path);

/* Checks the folder if it has a path, and the `other` output, which may be NULL. Then it tells the
 * caller that the analysis starts. */
smalto_status findings_start(const api_request *request, const folder_request *folder,
                             const char *other, smalto_error *error);

/* Warns of the files that saving moved or renamed. */
void findings_tell(const api_request *request, const folder_request *folder,
                   const folder_outcome *outcome);

/* Saves into the folder if it has a path, after a notice with this text, and tells. */
smalto_status findings_save(const api_request *request, const folder_request *folder,
                            const folder_content *content, const char *notice, smalto_error *error);

/* Gives the findings their account, as account_make does, and returns `saved`: the outcome of
 * saving, whose failure costs them that account only if it is a contradiction. */
smalto_status findings_finish(api_findings *findings, text_buffer *text, cJSON *json,
                              smalto_status saved, smalto_error *error);

/* Whether they were finished, and so go to the caller. */
static inline bool findings_are_whole(const api_findings *findings)
{
    return findings->account.text != NULL;
}

/* Starts a public function that saves finished findings, and checks its folder. */
smalto_status findings_check_later(const folder_request *folder, smalto_error *error);

void findings_free(api_findings *findings);

/* Whether two sets of overrides give a model the same horizon, threshold, constants and starts. */
bool overrides_ask_the_same(const model_overrides *first, const model_overrides *second);

#endif
