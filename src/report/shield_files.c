/* The folder and the page of a shield analysis. */
#include <stdlib.h>
#include <string.h>

#include "report/csv.h"
#include "report/page.h"
#include "report/page_map.h"
#include "report/shield.h"

typedef struct {
    output *group;
    const shield_result *result;
    map_view view;
    const char *json;
} folder;

/* A line may break only after a comma. */
static void write_list(FILE *stream, const char *text)
{
    page_print(stream, "<td class=\"list\">");
    for (const char *comma = strchr(text, ','); comma != NULL; comma = strchr(text, ',')) {
        page_print(stream, "<span>%s</span> ",
                   phrase_of("%.*s", (int)(comma + 1 - text), text).text);
        text = comma + 1;
    }
    page_print(stream, "<span>%s</span></td>", text);
}

static void write_grid(FILE *stream, const shield_grid *grid)
{
    page_print(stream, "<div class=\"scroll\"><table>\n");
    for (size_t row = 0; row < grid->rows; row++) {
        page_print(stream, row == 0 ? "<thead><tr>" : "<tr>");
        for (size_t i = 0; i < SHIELD_COLUMNS; i++) {
            const char *text = grid->cells[row][i].text;
            if (row > 0 && i == 0) {
                write_list(stream, text);
            } else {
                page_print(stream, row == 0 ? "<th>%s</th>" : "<td>%s</td>", text);
            }
        }
        page_print(stream, row == 0 ? "</tr></thead>\n" : "</tr>\n");
    }
    page_print(stream, "</table></div>\n");
}

static void write_findings(FILE *stream, const shield_result *result)
{
    const model *loop = result->loop;
    const verdict judged = result->before.found.judged;
    page_verdict(stream, judged, shield_sentence(result).text);
    shield_grid grid;
    shield_comparison(&grid, result);
    write_grid(stream, &grid);
    page_print(stream,
               "<p>Risk is the probability of failing %s, and a start is safe if its risk is at "
               "most %s. The best controller and the shield read the true state, but not the noise "
               "or the faults of the step to come.</p>\n",
               phrase_horizon(loop).text, phrase_threshold(loop).text);
    page_assumptions(stream, loop);
    page_notes(stream, result->loop, shield_notes(result));
}

static smalto_status write_avoidable(FILE *stream, const folder *job, smalto_error *error)
{
    page_section(stream, "avoidable", "Avoidable failures");
    TRY(shield_save_map(job->group, stream, job->result, &job->view, error));
    shield_grid grid;
    shield_examples(&grid, job->result);
    if (grid.rows > 1) {
        page_print(
            stream,
            "<p>The worst avoidable starts. A safe controller is proved to begin with the "
            "best action. The last column follows the shielded run if no fault strikes.</p>\n");
        write_grid(stream, &grid);
    }
    return SMALTO_OK;
}

static smalto_status write_shield(FILE *stream, const folder *job, smalto_error *error)
{
    const shield_result *result = job->result;
    page_section(stream, "shield", "The shield");
    if (result->shielded == NULL) {
        page_print(stream, "<p>%s</p>\n", shield_advice(result).text);
        return SMALTO_OK;
    }
    page_print(stream,
               "<p>%s %s</p>\n<p>The shielded loop was verified from <code>" SHIELD_FILE "</code> "
               "like any other model, and this is its map. <code>shield.c</code> holds the same "
               "table as a C function.</p>\n",
               shield_description(result).text, shield_advice(result).text);
    return page_map(stream, result->shielded, &result->after.found, &job->view, NULL,
                    PAGE_MAP_BYTES, error);
}

static smalto_status save_page(const folder *job, smalto_error *error)
{
    const shield_result *result = job->result;
    const model *loop = result->shielded != NULL ? result->shielded : result->loop;
    FILE *stream = NULL;
    TRY(page_begin(&stream, job->group, loop, "shield", error));
    write_findings(stream, result);
    TRY(write_avoidable(stream, job, error));
    TRY(write_shield(stream, job, error));
    TRY(page_record(stream, &loop, 1,
                    &(page_provenance){&result->options, job->json, result->seconds}, error));
    page_end(stream);
    return SMALTO_OK;
}

static smalto_status save_shield(const folder *job, smalto_error *error)
{
    const shield_result *result = job->result;
    FILE *stream = NULL;
    if (result->shielded != NULL) {
        TRY(output_file(&stream, job->group, SHIELD_FILE, error));
        fwrite(result->file.bytes, 1, result->file.size, stream);
        TRY(output_file(&stream, job->group, SHIELD_C_FILE, error));
        shield_write_c(stream, result->shielded->shield, result->shielded);
    }
    return SMALTO_OK;
}

static smalto_status save_all(folder *job, const view_request *request, smalto_error *error)
{
    const shield_result *result = job->result;
    TRY(save_shield(job, error));
    FILE *stream = NULL;
    TRY(output_file(&stream, job->group, "best.csv", error));
    TRY(csv_write_cells(stream, result->loop, &result->best.map, false, error));
    TRY(output_file(&stream, job->group, "avoidable.csv", error));
    shield_write_csv(stream, result);
    TRY(view_choose(&job->view, result->loop, &result->before.found.map, request, error));
    TRY(save_page(job, error));
    TRY(output_file(&stream, job->group, "summary.json", error));
    fputs(job->json, stream);
    return SMALTO_OK;
}

smalto_status shield_save(output *group, const shield_result *result, const view_request *request,
                          smalto_error *error)
{
    char *json = NULL;
    TRY(json_print(&json, shield_json(result), error));
    folder job = {.group = group, .result = result, .json = json};
    const smalto_status status = save_all(&job, request, error);
    view_free(&job.view);
    free(json);
    return status;
}
