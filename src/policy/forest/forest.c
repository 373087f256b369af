#include "policy/forest/forest.h"

#include <math.h>
#include <stdlib.h>

void forest_free(forest *trees)
{
    free(trees->roots);
    free((void *)trees->labels);
    free(trees->nodes);
    free(trees->values);
    free(trees->base);
    *trees = (forest){0};
}

/* The leaf's values, or NULL if a feature on the way is NaN. */
static const interval *find_leaf(const forest *trees, size_t tree, const double *features)
{
    const forest_node *node = &trees->nodes[trees->roots[tree]];
    while (!node->is_leaf) {
        const double x = features[node->feature];
        if (isnan(x)) {
            return NULL;
        }
        const bool below = node->strict ? x < node->threshold : x <= node->threshold;
        node = &trees->nodes[below ? node->below : node->above];
    }
    return trees->values + node->feature * trees->score_count;
}

void forest_scores_at(double *scores, const forest *trees, const double *features)
{
    for (size_t s = 0; s < trees->score_count; s++) {
        scores[s] = 0.0;
    }
    for (size_t tree = 0; tree < trees->tree_count; tree++) {
        const interval *values = find_leaf(trees, tree, features);
        for (size_t s = 0; s < trees->score_count; s++) {
            scores[s] += values != NULL ? interval_middle(values[s]) : NAN;
        }
    }
    for (size_t s = 0; s < trees->score_count; s++) {
        scores[s] = interval_middle(trees->base[s]) + scores[s] / trees->divisor;
    }
}

size_t forest_cost(const forest *trees, size_t symbols)
{
    return 60 + trees->feature_count * (15 + symbols) + trees->tree_count * (20 + 8 * trees->depth);
}
