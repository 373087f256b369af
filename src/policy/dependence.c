/* Whether a policy's scores depend on its inputs at all. */
#include <limits.h>

#include "policy/contents.h"

/* A bit for each neuron: whether some weight leads to it from an input. */
typedef struct {
    unsigned char bits[NETWORK_MAX_NEURONS / CHAR_BIT];
} neuron_set;

static void add_neuron(neuron_set *set, size_t neuron)
{
    set->bits[neuron / CHAR_BIT] |= (unsigned char)(1U << neuron % CHAR_BIT);
}

static bool has_neuron(const neuron_set *set, size_t neuron)
{
    return (set->bits[neuron / CHAR_BIT] & 1U << neuron % CHAR_BIT) != 0;
}

/* Adds the layer's neurons that read one of the set, and says whether there is any. */
static bool follow_layer(neuron_set *varying, const network_layer *layer)
{
    bool any = false;
    for (size_t i = 0; i < layer->width; i++) {
        const double *weights = layer->by_neuron + i * layer->source_count;
        for (size_t k = 0; k < layer->source_count; k++) {
            if (weights[k] != 0.0 && has_neuron(varying, layer->source + k)) {
                add_neuron(varying, layer->first + i);
                any = true;
                break;
            }
        }
    }
    return any;
}

bool policy_ignores_inputs(const policy *network)
{
    neuron_set varying = {0};
    for (size_t i = 0; i < network->graph.input_count; i++) {
        add_neuron(&varying, i);
    }
    bool reached = true;
    for (size_t i = 0; i < network->graph.layer_count; i++) {
        reached = follow_layer(&varying, &network->graph.layers[i]);
    }
    const forest *trees = &network->trees;
    return !reached || (trees->tree_count > 0 && trees->leaf_count == trees->tree_count);
}
