#include "report/report.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "report/csv.h"
#include "report/map.h"
#include "report/page.h"
#include "report/page_map.h"
#include "report/page_verify.h"
#include "report/runs.h"
#include "report/summary.h"

/* Under a lower limit on memory, the pictures take less of it. */
static const size_t AMPLE_BYTES = (size_t)300 << 20;

/* What the page's text, charts and cells may take of its 10 MB. The rest is for the map's actions.
 */
static const double SHARED_BYTES = 8.5e6;

typedef struct {
    const model *loop;
    const refine_result *result;
    const report_settings *settings;
    map_view view;
    explanation found;
} report;

static bool has_failure(const report_settings *settings)
{
    return settings->failure != NULL && settings->failure->found;
}

static smalto_status write_later_sections(FILE *stream, const report *job, smalto_error *error)
{
    const model *loop = job->loop;
    const cell_tally *tally = &job->result->tally;
    const report_settings *settings = job->settings;
    TRY(page_failing_run(stream, loop, tally,
                         has_failure(settings) ? settings->failure : &job->found.failing, error));
    TRY(page_horizons(stream, loop, tally, &job->found, error));
    page_simulation(stream, loop, tally, &job->found);
    TRY(page_reachable(stream, loop, &job->found, error));
    page_gap(stream, job->result, &job->found.gap);
    TRY(page_record(stream, &loop, 1,
                    &(page_provenance){settings->options, settings->version, settings->summary,
                                       settings->seconds},
                    error));
    return SMALTO_OK;
}

static smalto_status write_page(output *group, const report *job, const text_buffer *later,
                                smalto_error *error)
{
    const model *loop = job->loop;
    const refine_result *result = job->result;
    FILE *stream = NULL;
    TRY(page_begin(&stream, group, loop, "verify", error));
    page_findings(stream, loop, result);
    page_assumptions(stream, loop);
    page_notes(stream, loop, result->notes | summary_model_notes(loop));
    if (job->found.interrupted) {
        page_print(stream, "<p><strong>Interrupted.</strong> The bounds are sound, but this page "
                           "leaves out the parts that take further work.</p>\n");
    }
    if (job->view.axis_count > 0) {
        const double room = SHARED_BYTES - (double)ftell(stream) - (double)later->size;
        page_section(stream, "map", "Map of the starts");
        TRY(page_map(stream, loop, result, &job->view, &job->found.actions,
                     (size_t)fmin(fmax(room, 0), PAGE_MAP_BYTES), error));
    }
    fwrite(later->text, 1, later->size, stream);
    page_end(stream);
    return SMALTO_OK;
}

/* The sections after the map are written first, so that its cells can take the room that is left.
 */
static smalto_status save_page(output *group, const report *job, smalto_error *error)
{
    text_buffer later;
    TRY(buffer_open(&later, error));
    smalto_status status =
        buffer_close(&later, write_later_sections(later.stream, job, error), error);
    if (status == SMALTO_OK) {
        status = write_page(group, job, &later, error);
    }
    free(later.text);
    return status;
}

static smalto_status save_all(output *group, report *job, smalto_error *error)
{
    const report_settings *settings = job->settings;
    FILE *stream = NULL;
    TRY(output_file(&stream, group, "cells.csv", error));
    TRY(csv_write_cells(stream, job->loop, &job->result->map, NULL, error));
    TRY(view_choose(&job->view, job->loop, &job->result->map, &settings->view, error));
    const bool frugal = settings->options->memory > 0 && settings->options->memory < AMPLE_BYTES;
    TRY(map_save(group, "map", job->loop, job->result, &job->view, frugal, error));
    const explain_request request = {settings->options, settings->seconds, has_failure(settings)};
    if (explain_run(&job->found, job->loop, job->result, &request, NULL) != SMALTO_OK) {
        /* The bounds matter more than what is said around them. */
        explanation_free(&job->found);
    }
    if (job->found.reachable.steps > 0) {
        TRY(runs_save_reachable(group, job->loop, &job->found, error));
    }
    return save_page(group, job, error);
}

smalto_status report_save(output *group, const model *loop, const refine_result *result,
                          const report_settings *settings, smalto_error *error)
{
    report job = {.loop = loop, .result = result, .settings = settings};
    const smalto_status status = save_all(group, &job, error);
    view_free(&job.view);
    explanation_free(&job.found);
    return status;
}
