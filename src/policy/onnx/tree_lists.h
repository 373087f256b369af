/* The lists of nodes and weights that both kinds of tree ensemble have. */
#ifndef SMALTO_POLICY_ONNX_TREE_LISTS_H
#define SMALTO_POLICY_ONNX_TREE_LISTS_H

#include "policy/onnx/import.h"

/* What the lists hold, beyond the forest. */
typedef struct {
    size_t value_count; /* In the forest's `values`. */
    size_t weight_count, base_count;
    size_t lowest, highest; /* Of the columns that have a weight. */
    bool negative;          /* Whether a weight is. */
} tree_summary;

/* Fills in the arrays of the forest, and their sizes, for its feature_count and
 * column_count. `prefix` starts the names of the weights' lists. A value for which the file has no
 * weight is NaN. */
smalto_status tree_lists_read(forest *trees, tree_summary *summary, const onnx_call *call,
                              const char *prefix);

static inline smalto_status trees_malformed(const onnx_call *call, const char *what)
{
    return FAIL_INPUT(call->error, "its trees are malformed: %s. Export the model again", what);
}

#endif
