/* Loading a policy, and what it says about itself. */
#include "policy/policy.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "policy/contents.h"
#include "policy/network/sweep.h"

static bool is_nnet(const file_content *content, const char *path)
{
    const char *extension = strrchr(path, '.');
    return (extension != NULL && strcasecmp(extension, ".nnet") == 0) ||
           strncmp(content->bytes, "//", 2) == 0;
}

static smalto_status read_content(policy *network, file_content *content, const char *path,
                                  const policy_options *options, smalto_error *error)
{
    const char *mistake = policy_mistaken_file(content);
    if (mistake != NULL) {
        return FAIL_INPUT(error, "%s: %s", path, mistake);
    }
    if (is_nnet(content, path)) {
        if (options->output_count > 0) {
            return FAIL_INPUT(error,
                              "%s: the outputs of a .nnet file have no names, so none can be "
                              "picked; all are read",
                              path);
        }
        network->format = "nnet";
        file_hash(network->hash, content->bytes, content->size);
        TRY(file_decode_text(content, path, error));
        return nnet_read(network, content->bytes, path, options->ignore_scaling, error);
    }
    network->format = "onnx";
    TRY(onnx_read(network, content, path, options, error));
    file_hash(network->hash, content->bytes, content->size);
    return SMALTO_OK;
}

/* Reads the file, unless the budget has no room for it. */
static smalto_status read_file(file_content *content, policy_budget *budget, const char *path,
                               smalto_error *error)
{
    struct stat about;
    if (stat(path, &about) == 0 && about.st_size <= POLICY_MAX_BYTES &&
        budget_take(budget, (size_t)about.st_size, error) != SMALTO_OK) {
        error_prefix(error, "%s: ", path);
        return SMALTO_ERR_INPUT;
    }
    return file_read(content, path, POLICY_MAX_BYTES, error);
}

smalto_status policy_load(policy **loaded, const char *path, const policy_options *options,
                          smalto_error *error)
{
    static const policy_options defaults = {0};
    options = options != NULL ? options : &defaults;
    file_content content = {0};
    *loaded = NULL;
    policy_budget budget = {.most = options->most_bytes};
    TRY(read_file(&content, &budget, path, error));
    policy *network = calloc(1, sizeof *network);
    if (network == NULL) {
        free(content.bytes);
        return FAIL_MEMORY(error);
    }
    network->budget = budget;
    network->arithmetic = options->arithmetic;
    const smalto_status status = read_content(network, &content, path, options, error);
    free(content.bytes);
    if (status == SMALTO_OK) {
        *loaded = network;
    } else {
        policy_free(network);
    }
    return status;
}

void policy_free(policy *network)
{
    if (network != NULL) {
        network_free(&network->graph);
        forest_free(&network->trees);
        free(network->labels);
        free(network->wholes);
        arena_free(&network->name_pool);
        free(network);
    }
}

size_t policy_input_count(const policy *network)
{
    return network->graph.input_count;
}

size_t policy_output_count(const policy *network)
{
    return network->head == POLICY_HEAD_ARGMAX ? 1 : policy_score_count(network);
}

size_t policy_score_count(const policy *network)
{
    return network->trees.tree_count > 0 ? network->trees.score_count
                                         : network_last(&network->graph)->width;
}

const char *policy_hash(const policy *network)
{
    return network->hash;
}

size_t policy_cost(const policy *network, size_t symbols)
{
    return (network->graph.layer_count > 0 ? sweep_cost(&network->graph, symbols) : 0) +
           (network->trees.tree_count > 0 ? forest_cost(&network->trees, symbols) : 0);
}

const policy_names *policy_describe_names(const policy *network)
{
    return &network->names;
}

const char *policy_data_path(const policy *network, size_t index)
{
    return index < network->data_path_count ? network->data_paths[index] : NULL;
}

size_t policy_bytes(const policy *network)
{
    size_t bytes = sizeof *network + network->trees.bytes;
    for (size_t i = 0; i < network->graph.layer_count; i++) {
        bytes += network_layer_bytes(&network->graph.layers[i]);
    }
    return bytes;
}

policy_scale policy_scale_of(const policy *network)
{
    return network->scale;
}

double policy_chance_error(const policy *network)
{
    return network->trees.chance_error;
}

policy_outline policy_describe(const policy *network)
{
    return (policy_outline){.format = network->format,
                            .arithmetic = network->arithmetic,
                            .head = network->head,
                            .layer_count = network->graph.layer_count,
                            .tree_count = network->trees.tree_count,
                            .leaf_count = network->trees.leaf_count,
                            .tree_depth = network->trees.depth};
}

policy_layer_outline policy_describe_layer(const policy *network, size_t index)
{
    const network_layer *layer = &network->graph.layers[index];
    size_t weights = 0;
    for (size_t i = 0; i < layer->padded * layer->source_count; i++) {
        weights += layer->by_source[i] != 0.0;
    }
    return (policy_layer_outline){layer->width, weights, activation_name(layer->kind)};
}
