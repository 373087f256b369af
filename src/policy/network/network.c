#include "policy/network/network.h"

#include <stdlib.h>
#include <string.h>

double *network_doubles(size_t count)
{
    const size_t bytes = network_padded(count + 1) * sizeof(double);
    double *values = aligned_alloc(NETWORK_BLOCK * sizeof(double), bytes);
    if (values != NULL) {
        memset(values, 0, bytes);
    }
    return values;
}

void network_free(network_graph *graph)
{
    for (size_t i = 0; i < graph->layer_count; i++) {
        free(graph->layers[i].by_source);
    }
    free(graph->layers);
    *graph = (network_graph){0};
}
