/* The page's section on what was run. */
#include "analysis/verify.h"
#include "report/page.h"
#include "report/redact.h"
#include "smalto/version.h"
#include "system/shield.h"

enum {
    MOST_ROWS = 200
};

static void write_row(FILE *stream, const char *name, const char *value)
{
    page_print(stream, "<tr><th>%s</th><td>%s</td></tr>\n", name, value);
}

static void write_file(FILE *stream, const char *name, const char *path, const char *hash)
{
    page_print(stream, "<tr><th>%s</th><td>%s<br>SHA-256 <code>%s</code></td></tr>\n", name,
               path != NULL ? redact_path(path).text : "given as text", hash);
}

static phrase describe_options(const analysis_options *options)
{
    phrase text = phrase_of(
        "aim %s, precision %s, method %s, threads %d", verify_aim_name(options->aim),
        phrase_number(options->precision, 10).text, method_name(options->method), options->threads);
    if (options->work > 0) {
        phrase_append(&text, ", work %s", phrase_number(options->work, 6).text);
    }
    if (options->max_cells > 0) {
        phrase_append(&text, ", at most %zu cells", options->max_cells);
    }
    if (options->memory > 0) {
        phrase_append(&text, ", at most %zu MiB", options->memory >> 20);
    }
    return text;
}

static smalto_status write_document(FILE *stream, const char *title, const char *json,
                                    smalto_error *error)
{
    page_print(stream, "<details><summary>%s</summary><pre>", title);
    TRY(page_redacted(stream, redact_json, json, error));
    page_print(stream, "</pre></details>\n");
    return SMALTO_OK;
}

smalto_status page_record(FILE *stream, const model *const *loops, size_t count,
                          const page_provenance *record, smalto_error *error)
{
    const model *loop = loops[0];
    page_section(stream, "record", "Record");
    page_print(stream, "<table>\n");
    write_file(stream, "Model", loop->path, loop->hash);
    for (size_t i = 0; i < count; i++) {
        const model_controller *controller = &loops[i]->controller;
        for (size_t k = 0; k < controller->network_count && k < MOST_ROWS; k++) {
            write_file(stream, "Network", controller->network_paths[k],
                       policy_hash(controller->networks[k]));
        }
    }
    if (loop->shield != NULL) {
        write_file(stream, "Shield", loop->shield->path, loop->shield->hash);
    }
    if (loop->constant_count > 0) {
        page_print(stream, "<tr><th>Constants</th><td>");
        for (size_t i = 0; i < loop->constant_count && i < MOST_ROWS; i++) {
            page_print(stream, "%s%s = %s", i > 0 ? ", " : "",
                       phrase_of("%s", loop->constants[i].name).text,
                       phrase_number(interval_middle(loop->constants[i].value), 10).text);
        }
        page_print(stream, "</td></tr>\n");
    }
    write_row(stream, "Horizon", loop->endless ? "inf" : phrase_of("%zu", loop->horizon).text);
    write_row(stream, "Threshold", phrase_threshold(loop).text);
    write_row(stream, "Options", describe_options(record->options).text);
    write_row(stream, "Time", phrase_of("%s s", phrase_number(record->seconds, 3).text).text);
    write_row(stream, "Smalto", SMALTO_VERSION);
    page_print(stream, "</table>\n");
    TRY(write_document(stream, "The model file", loop->text, error));
    return record->summary != NULL
               ? write_document(stream, "The results as JSON", record->summary, error)
               : SMALTO_OK;
}
