/* Decision trees whose leaves add up to the scores. */
#ifndef SMALTO_POLICY_FOREST_FOREST_H
#define SMALTO_POLICY_FOREST_FOREST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "numeric/interval.h"
#include "policy/policy.h"

enum {
    FOREST_MAX_DEPTH = 512,
    FOREST_MAX_VALUES = 1 << 24 /* Leaves times scores. */
};

typedef struct {
    bool is_leaf;
    bool strict;      /* The test is feature < threshold instead of feature <= threshold. */
    uint32_t feature; /* For a leaf, its row of `values` instead. */
    uint32_t below, above;
    double threshold;
} forest_node;

/* Score s is base[s] plus the sum of value s of each tree's leaf, divided by `divisor`. */
typedef struct {
    size_t tree_count, leaf_count, depth, feature_count, score_count;
    uint32_t *roots;
    forest_node *nodes;
    interval *values; /* `score_count` for each leaf. */
    interval *base;
    double divisor;
    policy_scale scale;
    char **labels; /* A classifier's, one for each score, with numbers in decimal; or NULL. */
    bool text_labels;
    size_t bytes; /* Of all the arrays. */
} forest;

/* Frees the arrays and leaves the forest empty. */
void forest_free(forest *trees);

/* In double precision. A feature that is NaN where it is tested makes every score NaN. */
void forest_scores_at(double *scores, const forest *trees, const double *features);

/* Roughly the nanoseconds of bounding one score on a small set. */
size_t forest_cost(const forest *trees, size_t symbols);

#endif
