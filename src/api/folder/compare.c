#include "api/folder/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "report/summary.h"

static void put_text(FILE *stream, const char *text)
{
    fprintf(stream, "%s\n", text);
}

/* `value` may be NULL. */
static void put_number(FILE *stream, const json_value *value)
{
    put_text(stream,
             phrase_exact(value != NULL && value->type == JSON_NUMBER ? value->number : NAN).text);
}

static void put_inputs(FILE *stream, const json_value *summary)
{
    const json_value *inputs = json_find(summary, "inputs");
    put_text(stream, document_text(json_find(inputs, "model"), "sha256"));
    JSON_EACH (network, json_find(inputs, "networks")) {
        put_text(stream, document_text(network, "sha256"));
    }
    put_text(stream, document_text(json_find(inputs, "shield"), "sha256"));
    put_number(stream, json_find(summary, "horizon"));
    JSON_EACH (constant, json_find(inputs, "constants")) {
        put_number(stream, constant);
    }
    JSON_EACH (range, json_find(inputs, "initial")) {
        JSON_EACH (end, range) {
            put_number(stream, end);
        }
    }
}

smalto_status fingerprint_of_summary(const char **fingerprint, const json_value *summary,
                                     arena *memory, smalto_error *error)
{
    *fingerprint = "";
    if (*document_text(json_find(json_find(summary, "inputs"), "model"), "sha256") == '\0') {
        return SMALTO_OK;
    }
    char *hash = arena_take(memory, SHA256_TEXT_SIZE);
    if (hash == NULL) {
        return FAIL_MEMORY(error);
    }
    text_buffer lines;
    TRY(buffer_open(&lines, error));
    put_inputs(lines.stream, summary);
    const smalto_status status = buffer_close(&lines, SMALTO_OK, error);
    if (status == SMALTO_OK) {
        file_hash(hash, lines.text, lines.size);
        *fingerprint = hash;
    }
    free(lines.text);
    return status;
}

smalto_status fingerprint_of_model(const char **fingerprint, const model *loop, arena *memory,
                                   smalto_error *error)
{
    cJSON *json = cJSON_CreateObject();
    summary_write_heading(json, loop);
    summary_write_inputs(json, loop);
    char *text = NULL;
    TRY(json_print(&text, json, error));
    const json_value *summary = NULL;
    const smalto_status status = document_parse(&summary, memory, text, error);
    free(text);
    TRY(status);
    return fingerprint_of_summary(fingerprint, summary, memory, error);
}

bool fingerprint_is_same(const char *first, const char *second)
{
    return *first != '\0' && strcmp(first, second) == 0;
}

static interval bounds_of(const json_value *summary, const char *key)
{
    const json_value *bounds = json_find(summary, key);
    return (interval){document_number(bounds, "lower"), document_number(bounds, "upper")};
}

tightness tightness_of_summary(const json_value *summary)
{
    return (tightness){bounds_of(summary, "worst"), bounds_of(summary, "mean"),
                       document_number(json_find(summary, "volume"), "undecided"),
                       document_number(summary, "threshold"), document_number(summary, "work")};
}

/* By a hundredth, and by more than the rounding in figures of this size. */
static bool is_smaller(double first, double second, double size)
{
    return first < 0.99 * second - 1e-9 * size;
}

static bool is_narrower(interval first, interval second)
{
    return is_smaller(first.hi - first.lo, second.hi - second.lo, second.hi);
}

bool is_tighter(tightness first, tightness second)
{
    const bool one_threshold = fabs(first.threshold - second.threshold) <= 1e-12 * first.threshold;
    return is_narrower(first.worst, second.worst) || is_narrower(first.mean, second.mean) ||
           (one_threshold && is_smaller(first.undecided, second.undecided, 1));
}
