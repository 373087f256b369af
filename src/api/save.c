#include "api/save.h"

#include <stdlib.h>

#include "analysis/resume.h"
#include "base/number.h"
#include "report/csv.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/trace.h"
#include "smalto/version.h"

static const char SUMMARY_FILE[] = "summary.json";

smalto_status save_probe(const char *folder, const model *loop, const view_request *view,
                         smalto_error *error)
{
    TRY(view_check(loop, view, error));
    return output_probe(folder, SUMMARY_FILE, error);
}

static smalto_status add_failure(output *group, const verify_result *result, smalto_error *error)
{
    static const char name[] = "counterexample.csv";
    if (!result->failure.found) {
        return output_retire(group, name, error);
    }
    FILE *stream = NULL;
    TRY(output_file(&stream, group, name, error));
    trace_write_csv(stream, result->loop, &result->failure.trace);
    return SMALTO_OK;
}

static smalto_status add_invariant(output *group, const verify_result *result, smalto_error *error)
{
    static const char name[] = "invariant.csv";
    const cell_map *set = &result->found.invariant;
    if (set->count == 0) {
        return output_retire(group, name, error);
    }
    FILE *stream = NULL;
    TRY(output_file(&stream, group, name, error));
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
        return output_retire(group, RESUME_FILE, error);
    }
    FILE *stream = NULL;
    TRY(output_file(&stream, group, RESUME_FILE, error));
    const smalto_status status = resume_write(stream, loop, *session, error);
    refine_close(*session);
    *session = NULL;
    return status;
}

static smalto_status add_files(output *group, const verify_result *result, refinement **session,
                               const report_settings *settings, smalto_error *error)
{
    TRY(add_session(group, result->loop, session, error));
    TRY(report_save(group, result->loop, &result->found, settings, error));
    TRY(add_failure(group, result, error));
    TRY(add_invariant(group, result, error));
    /* Last, so that whoever waits for it finds the other files in place. */
    FILE *stream = NULL;
    TRY(output_file(&stream, group, SUMMARY_FILE, error));
    fputs(settings->summary, stream);
    return SMALTO_OK;
}

static smalto_status write_group(const char *folder, const verify_result *result,
                                 refinement **session, const report_settings *settings,
                                 smalto_error *error)
{
    output *group = NULL;
    TRY(output_begin(&group, folder, error));
    const smalto_status status = add_files(group, result, session, settings, error);
    if (status != SMALTO_OK) {
        output_abandon(group);
        return status;
    }
    return output_commit(group, error);
}

smalto_status save_verification(const char *folder, const verify_result *result,
                                refinement **session, const view_request *view, const watch *limit,
                                smalto_error *error)
{
    char *summary = NULL;
    TRY(summary_to_text(&summary, result, error));
    refine_options plan = verify_plan(&result->options);
    plan.settings.limit = limit;
    const report_settings settings = {
        .view = *view,
        .options = &plan,
        .version = SMALTO_VERSION,
        .summary = summary,
        .failure = result->found.judged == VERDICT_UNSAFE ? &result->failure : NULL,
        .seconds = result->seconds};
    const smalto_status status = write_group(folder, result, session, &settings, error);
    free(summary);
    return status;
}
