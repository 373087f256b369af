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

void network_truncate(network_graph *graph, size_t count)
{
    while (graph->layer_count > count) {
        free(graph->layers[--graph->layer_count].by_source);
    }
}

void network_free(network_graph *graph)
{
    network_truncate(graph, 0);
    free(graph->layers);
    free(graph->overflow_share);
    *graph = (network_graph){0};
}
