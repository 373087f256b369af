/* The public description of a network file. */
#include <stdlib.h>

#include "api/findings.h"
#include "report/inspection.h"
#include "smalto/inspect.h"

struct smalto_inspection {
    policy *loaded;
    api_account account;
    smalto_network network;
    smalto_layer *layers;
    bool compared;
    smalto_comparison comparison;
};

static smalto_status describe(smalto_inspection *made, smalto_error *error)
{
    const policy *loaded = made->loaded;
    const policy_description about = policy_describe(loaded);
    made->network = (smalto_network){.type = about.format,
                                     .sha256 = policy_hash(loaded),
                                     .head = inspection_head_name(about.head),
                                     .input_count = policy_input_count(loaded),
                                     .score_count = policy_score_count(loaded),
                                     .output_count = policy_output_count(loaded),
                                     .layer_count = about.layer_count,
                                     .tree_count = about.tree_count,
                                     .leaf_count = about.leaf_count,
                                     .tree_depth = about.tree_depth,
                                     .ignores_inputs = policy_ignores_inputs(loaded)};
    made->layers = calloc(about.layer_count + 1, sizeof *made->layers);
    if (made->layers == NULL) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < about.layer_count; i++) {
        const layer_description layer = policy_describe_layer(loaded, i);
        made->layers[i] = (smalto_layer){layer.width, layer.weights, layer.activation};
    }
    return SMALTO_OK;
}

static smalto_status inspect(smalto_inspection *made, const char *path,
                             const smalto_options *options, smalto_error *error)
{
    if (path == NULL) {
        return FAIL_INPUT(error, "the network's path is NULL");
    }
    api_request request;
    TRY(request_begin(&request, options, error));
    const option_value *outputs = request_value(&request, OPTION_OUTPUT);
    const policy_options asked = {.ignore_scaling = request_has(&request, OPTION_NO_SCALING),
                                  .outputs = outputs->texts,
                                  .output_count = outputs->count};
    TRY(policy_load(&made->loaded, path, &asked, error));
    TRY(describe(made, error));
    inspection_findings found = {.network = made->loaded,
                                 .path = path,
                                 .recording = request_value(&request, OPTION_COMPARE)->text,
                                 .tolerance = request_value(&request, OPTION_TOLERANCE)->number};
    if (found.recording != NULL) {
        recording_comparison *result = &found.comparison;
        TRY(recording_compare(result, made->loaded, found.recording, found.tolerance, error));
        made->compared = true;
        made->comparison =
            (smalto_comparison){result->rows,    result->mismatches, result->largest_difference,
                                result->line,    result->output,     result->recorded,
                                result->computed};
    }
    text_buffer text;
    TRY(buffer_open(&text, error));
    inspection_write_text(text.stream, &found);
    return account_make(&made->account, &text, inspection_json(&found), error);
}

smalto_status smalto_inspect(smalto_inspection **inspection, const char *path,
                             const smalto_options *options, smalto_error *error)
{
    *inspection = calloc(1, sizeof **inspection);
    const smalto_status status =
        *inspection != NULL ? inspect(*inspection, path, options, error) : FAIL_MEMORY(error);
    if (status != SMALTO_OK) {
        smalto_inspection_free(*inspection);
        *inspection = NULL;
    }
    return status;
}

void smalto_inspection_free(smalto_inspection *inspection)
{
    if (inspection != NULL) {
        account_free(&inspection->account);
        free(inspection->layers);
        policy_free(inspection->loaded);
        free(inspection);
    }
}

const char *smalto_inspection_text(const smalto_inspection *inspection)
{
    return inspection->account.text;
}

const char *smalto_inspection_summary(const smalto_inspection *inspection)
{
    return inspection->account.summary;
}

const smalto_network *smalto_inspection_network(const smalto_inspection *inspection)
{
    return &inspection->network;
}

const smalto_layer *smalto_inspection_layer(const smalto_inspection *inspection, size_t index)
{
    return index < inspection->network.layer_count ? &inspection->layers[index] : NULL;
}

const smalto_comparison *smalto_inspection_comparison(const smalto_inspection *inspection)
{
    return inspection->compared ? &inspection->comparison : NULL;
}
