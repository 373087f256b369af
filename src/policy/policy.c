/* What a policy says about itself. */
#include "policy/policy.h"

#include <stdlib.h>

#include "policy/contents.h"
#include "policy/network/sweep.h"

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

policy_description policy_describe(const policy *network)
{
    return (policy_description){.format = network->format,
                                .arithmetic = network->arithmetic,
                                .head = network->head,
                                .layer_count = network->graph.layer_count,
                                .tree_count = network->trees.tree_count,
                                .leaf_count = network->trees.leaf_count,
                                .tree_depth = network->trees.depth};
}

layer_description policy_describe_layer(const policy *network, size_t index)
{
    const network_layer *layer = &network->graph.layers[index];
    size_t weights = 0;
    for (size_t i = 0; i < layer->padded * layer->source_count; i++) {
        weights += layer->by_source[i] != 0.0;
    }
    return (layer_description){layer->width, weights, activation_name(layer->kind)};
}
