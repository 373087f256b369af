#include "api/save.h"

#include <stdlib.h>

#include "report/report.h"
#include "report/summary.h"
#include "smalto/version.h"

static const char SUMMARY_FILE[] = "summary.json";

smalto_status save_probe(const char *folder, const model *loop, const view_request *view,
                         smalto_error *error)
{
    TRY(view_check(loop, view, error));
    return output_probe(folder, SUMMARY_FILE, error);
}

static smalto_status add_files(output *group, const verify_result *result,
                               const report_settings *settings, smalto_error *error)
{
    TRY(report_save(group, result->loop, &result->found, settings, error));
    /* Last, so that whoever waits for it finds the other files in place. */
    FILE *stream = NULL;
    TRY(output_file(&stream, group, SUMMARY_FILE, error));
    fputs(settings->summary, stream);
    return SMALTO_OK;
}

static smalto_status write_group(const char *folder, const verify_result *result,
                                 const report_settings *settings, smalto_error *error)
{
    output *group = NULL;
    TRY(output_begin(&group, folder, error));
    const smalto_status status = add_files(group, result, settings, error);
    if (status != SMALTO_OK) {
        output_abandon(group);
        return status;
    }
    return output_commit(group, error);
}

smalto_status save_verification(const char *folder, const verify_result *result,
                                const view_request *view, const watch *limit, smalto_error *error)
{
    char *summary = NULL;
    TRY(summary_to_text(&summary, result, error));
    refine_options plan = verify_plan(&result->options);
    plan.settings.limit = limit;
    const report_settings settings = {.view = *view,
                                      .options = &plan,
                                      .version = SMALTO_VERSION,
                                      .summary = summary,
                                      .seconds = result->seconds};
    const smalto_status status = write_group(folder, result, &settings, error);
    free(summary);
    return status;
}
