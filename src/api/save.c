#include "api/save.h"

#include <stdlib.h>

#include "analysis/resume.h"
#include "base/number.h"
#include "report/csv.h"
#include "report/export_files.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/trace.h"
#include "smalto/version.h"

typedef struct {
    const verify_result *result;
    refinement **session;
    report_settings settings;
} verification;

static smalto_status add_failure(output *group, const verify_result *result, smalto_error *error)
{
    if (!result->failure.found) {
        return SMALTO_OK;
    }
    FILE *stream = NULL;
    TRY(output_file(&stream, group, "counterexample.csv", error));
    trace_write_csv(stream, result->loop, &result->failure.trace);
    return SMALTO_OK;
}

static smalto_status add_invariant(output *group, const verify_result *result, smalto_error *error)
{
    const cell_map *set = &result->found.invariant;
    if (set->count == 0) {
        return SMALTO_OK;
    }
    FILE *stream = NULL;
    TRY(output_file(&stream, group, "invariant.csv", error));
    for (size_t i = 0; i < set->sides; i++) {
        csv_write_text(stream, result->loop->variables[i].name, "_lo");
        fputc(',', stream);
        csv_write_text(stream, result->loop->variables[i].name, "_hi");
        fputc(',', stream);
    }
    fputs("may_fail\n", stream);
    for (size_t i = 0; i < set->count * set->sides; i++) {
        char low[NUMBER_TEXT_SIZE];
        char high[NUMBER_TEXT_SIZE];
        number_format(low, set->boxes[i].lo);
        number_format(high, set->boxes[i].hi);
        fprintf(stream, "%s,%s,", low, high);
        if ((i + 1) % set->sides == 0) {
            fputs(set->bounds[i / set->sides].hi > 0 ? "1\n" : "0\n", stream);
        }
    }
    return SMALTO_OK;
}

/* This goes first and frees the session, which leaves its memory to the report. */
static smalto_status add_session(output *group, const model *loop, refinement **session,
                                 smalto_error *error)
{
    if (session == NULL || *session == NULL) {
        return SMALTO_OK;
    }
    FILE *stream = NULL;
    TRY(output_file(&stream, group, RESUME_FILE, error));
    const smalto_status status = resume_write(stream, loop, *session, error);
    refine_close(*session);
    *session = NULL;
    return status;
}

static smalto_status add_files(output *group, const void *context, smalto_error *error)
{
    const verification *job = context;
    const verify_result *result = job->result;
    TRY(add_session(group, result->loop, job->session, error));
    TRY(report_save(group, result->loop, &result->found, &job->settings, error));
    TRY(add_failure(group, result, error));
    TRY(add_invariant(group, result, error));
    /* Last, so that whoever waits for it finds the other files in place. */
    FILE *stream = NULL;
    TRY(output_file(&stream, group, "summary.json", error));
    fputs(job->settings.summary, stream);
    return SMALTO_OK;
}

smalto_status save_verification(save_outcome *outcome, const folder_request *folder,
                                const verify_result *result, refinement **session,
                                const view_request *view, const stop_token *stop,
                                smalto_error *error)
{
    *outcome = (save_outcome){0};
    TRY(folder_keeps_tighter(&outcome->tighter, folder, &result->found.tally, error));
    outcome->tighter_run = outcome->tighter != TIGHTER_NONE ? folder_shelf(PART_VERIFY) : NULL;
    TRY(json_print(&outcome->summary, summary_json(result, outcome->tighter_run), error));
    analysis_options plan = result->options;
    plan.stop = stop;
    const verification job = {
        result,
        session,
        {.view = *view,
         .options = &plan,
         .version = SMALTO_VERSION,
         .summary = outcome->summary,
         .failure = result->found.judged == VERDICT_UNSAFE ? &result->failure : NULL,
         .seconds = result->seconds}};
    return folder_save(&outcome->files, folder,
                       &(folder_content){add_files, &job, &result->found.tally}, error);
}

static smalto_status add_export(output *group, const void *context, smalto_error *error)
{
    return export_save(group, context, error);
}

smalto_status save_export(folder_outcome *outcome, const folder_request *folder,
                          const export_result *result, smalto_error *error)
{
    return folder_save(outcome, folder, &(folder_content){add_export, result, NULL}, error);
}
