/* A tolerance analysis for programs. */
#include <math.h>

#include "base/array.h"
#include "report/csv.h"
#include "report/summary.h"
#include "report/tolerance.h"

static const char *network_of(const model *loop)
{
    return loop->controller.network_count == 1 ? loop->controller.network_paths[0] : NULL;
}

static void write_point(cJSON *json, const tolerance_point *point)
{
    json_number(json, "value", point->value);
    json_text(json, "verdict", verdict_name(point->judged));
    summary_write_tally(json, &point->tally);
}

static void write_finding(cJSON *json, const tolerance_result *result, size_t index)
{
    const tolerance_finding *finding = &result->findings[index];
    json_text(json, "network", network_of(finding->loop));
    json_text(json, "verdict", verdict_name(tolerance_verdict(finding, &result->options.range)));
    json_number(json, "safe_up_to", finding->safe_up_to);
    json_number(json, "unsafe_at", finding->unsafe_at);
    if (isnan(finding->unsafe_at)) {
        json_null(json, "unsafe_state");
    } else {
        summary_write_state(json, "unsafe_state", finding->loop, finding->unsafe_state);
    }
    json_text(json, "stopped", stop_reason_name(finding->stopped));
    json_count(json, "verifications", finding->verifications);
    cJSON *curve = json_array(json, "curve");
    for (size_t i = 0; i < result->options.values; i++) {
        write_point(json_object(curve, NULL), &finding->curve[i]);
    }
}

cJSON *tolerance_json(const tolerance_result *result)
{
    const tolerance_options *options = &result->options;
    const model *loop = result->findings[0].loop;
    cJSON *json = cJSON_CreateObject();
    summary_write_heading(json, loop);
    json_text(json, "parameter", options->range.name);
    json_range(json, "range", options->range.from, options->range.to);
    json_bool(json, "whole", options->range.whole);
    json_number(json, "resolution", options->resolution);
    write_finding(json, result, 0);
    if (result->count > 1) {
        cJSON *networks = json_array(json, "networks");
        for (size_t i = 0; i < result->count; i++) {
            cJSON *entry = json_object(networks, NULL);
            json_text(entry, "sha256",
                      policy_hash(result->findings[i].loop->controller.networks[0]));
            write_finding(entry, result, i);
        }
    }
    json_number(json, "seconds", round(result->seconds * 1e3) / 1e3);
    json_number(json, "work", round(result->work * 1e6) / 1e6);
    summary_write_audit(json, result->audit);
    summary_write_notes(json, loop, tolerance_notes(result));
    summary_write_provenance(json, loop, &options->verify);
    return json;
}

void tolerance_write_csv(FILE *stream, const tolerance_result *result)
{
    fputs("network,value,worst_lower,worst_upper,mean_lower,mean_upper,safe,unsafe,undecided,"
          "verdict\n",
          stream);
    for (size_t i = 0; i < result->count; i++) {
        const char *network = network_of(result->findings[i].loop);
        for (size_t k = 0; k < result->options.values; k++) {
            const tolerance_point *point = &result->findings[i].curve[k];
            const cell_tally *tally = &point->tally;
            const double numbers[] = {point->value,
                                      tally->worst.lo,
                                      tally->worst.hi,
                                      tally->mean.lo,
                                      tally->mean.hi,
                                      tally->volume[VERDICT_SAFE],
                                      tally->volume[VERDICT_UNSAFE],
                                      tally->volume[VERDICT_UNDECIDED]};
            csv_write_text(stream, network != NULL ? network : "", "");
            for (size_t column = 0; column < COUNT_OF(numbers); column++) {
                fprintf(stream, ",%s", phrase_exact(numbers[column]).text);
            }
            fprintf(stream, ",%s\n", verdict_name(point->judged));
        }
    }
}
