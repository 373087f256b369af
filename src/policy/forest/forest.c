#include "policy/forest/forest.h"

#include <math.h>
#include <stdlib.h>

#include "base/tuning.h"

void forest_free(forest *trees)
{
    free(trees->list);
    free(trees->nodes);
    free(trees->values);
    free(trees->base);
    *trees = (forest){0};
}

/* One operation on two float32 values, done in double precision, rounds to the float32 result. */
static double rounded(const forest *trees, double x)
{
    return trees->narrow_features ? (double)(float)x : x;
}

/* NULL if a feature on the way is NaN. */
static const double *find_leaf(const forest *trees, const forest_tree *tree, const double *features)
{
    const forest_node *node = &trees->nodes[tree->root];
    while (node->test != FOREST_LEAF) {
        const double x = rounded(trees, features[node->feature]);
        if (isnan(x)) {
            return NULL;
        }
        const bool holds = x == node->threshold ? node->test != FOREST_LESS
                                                : x < node->threshold && node->test < FOREST_EQUAL;
        node = &trees->nodes[holds ? node->holds : node->fails];
    }
    return trees->values + node->feature;
}

void forest_scores_at(double *scores, const forest *trees, const double *features)
{
    bool defined = true;
    for (size_t c = 0; c < trees->column_count; c++) {
        scores[c] = 0.0;
    }
    for (size_t i = 0; defined && i < trees->tree_count; i++) {
        const forest_tree *tree = &trees->list[i];
        const double *values = find_leaf(trees, tree, features);
        defined = values != NULL;
        for (size_t k = 0; defined && k < tree->width; k++) {
            scores[tree->first + k] = rounded(trees, scores[tree->first + k] + values[k]);
        }
    }
    for (size_t c = 0; c < trees->column_count; c++) {
        const double mean = rounded(trees, scores[c] / trees->divisor);
        scores[c] = defined ? rounded(trees, trees->base[c] + mean) : NAN;
    }
    if (forest_is_paired(trees)) {
        scores[1] = scores[0];
        scores[0] = rounded(trees, trees->offset - trees->slope * scores[1]);
    }
}

size_t forest_cost(const forest *trees, size_t symbols)
{
    return tuning->forest_call_work +
           trees->feature_count * (tuning->forest_feature_work + symbols) +
           trees->tree_count *
               (tuning->forest_tree_work + tuning->forest_level_work * trees->depth);
}
