#include "policy/onnx/operators.h"

#include <string.h>

#include "base/array.h"

static const onnx_operator STANDARD[] = {
    {"Abs", onnx_abs, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, ""},
    {"Add", onnx_add, 2, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_NUMBERS, "axis broadcast"},
    {"ArgMax", onnx_argmax, 1, SHAPED_BY_SHAPES, ENDS_FIRST, TAKES_ANY,
     "axis keepdims select_last_index"},
    {"BatchNormalization", onnx_batch_normalization, 5, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS,
     "epsilon is_test momentum spatial training_mode"},
    {"Cast", onnx_cast, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_ANY, "round_mode saturate to"},
    {"Clip", onnx_clip, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_NUMBERS, "max min"},
    {"Concat", onnx_concat, 1, SHAPED_BY_SHAPES, ENDS_NONE, TAKES_ANY, "axis"},
    {"Constant", onnx_constant, 0, SHAPED_BY_VALUES, ENDS_NONE, TAKES_ANY,
     "sparse_value value value_float value_floats value_int value_ints value_string value_strings"},
    {"ConstantOfShape", onnx_constant_of_shape, 1, SHAPED_BY_VALUES, ENDS_NONE, TAKES_ANY, "value"},
    {"Conv", onnx_conv, 2, SHAPED_BY_SHAPES, ENDS_NONE, TAKES_FLOATS,
     "auto_pad dilations group kernel_shape pads strides"},
    {"Div", onnx_div, 2, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_NUMBERS, "axis broadcast"},
    {"Dropout", onnx_dropout, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_ANY, "is_test ratio seed"},
    {"Elu", onnx_elu, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, "alpha"},
    {"Equal", onnx_equal, 2, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_ANY, "broadcast"},
    {"Exp", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_FLOATS, ""},
    {"Expand", onnx_expand, 2, SHAPED_BY_SETTINGS, ENDS_FIRST, TAKES_ANY, ""},
    {"Flatten", onnx_flatten, 1, SHAPED_BY_SHAPES, ENDS_FIRST, TAKES_ANY, "axis"},
    {"Gather", onnx_gather, 2, SHAPED_BY_SETTINGS, ENDS_SECOND, TAKES_ANY, "axis"},
    {"Gemm", onnx_gemm, 2, SHAPED_BY_SHAPES, ENDS_NONE, TAKES_FLOATS,
     "alpha beta broadcast transA transB"},
    {"Identity", onnx_identity, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_ANY, ""},
    {"LeakyRelu", onnx_leaky_relu, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, "alpha"},
    {"Log", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_FLOATS, ""},
    {"LogSoftmax", onnx_log_softmax, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_FLOATS, "axis"},
    {"MatMul", onnx_matmul, 2, SHAPED_BY_SHAPES, ENDS_NONE, TAKES_NUMBERS, ""},
    {"Max", onnx_max, 1, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_NUMBERS, ""},
    {"Min", onnx_min, 1, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_NUMBERS, ""},
    {"Mul", onnx_mul, 2, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_NUMBERS, "axis broadcast"},
    {"Neg", onnx_neg, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_NUMBERS, ""},
    {"PRelu", onnx_prelu, 2, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, ""},
    {"Pow", onnx_pow, 2, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_NUMBERS, "broadcast"},
    {"Reciprocal", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, ""},
    {"ReduceLogSumExp", onnx_reduce_log_sum_exp, 1, SHAPED_BY_SETTINGS, ENDS_FIRST, TAKES_FLOATS,
     "axes keepdims noop_with_empty_axes"},
    {"ReduceMean", onnx_reduce_mean, 1, SHAPED_BY_SETTINGS, ENDS_NONE, TAKES_FLOATS,
     "axes keepdims noop_with_empty_axes"},
    {"ReduceSum", onnx_reduce_sum, 1, SHAPED_BY_SETTINGS, ENDS_NONE, TAKES_NUMBERS,
     "axes keepdims noop_with_empty_axes"},
    {"Relu", onnx_relu, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, ""},
    {"Reshape", onnx_reshape, 1, SHAPED_BY_SETTINGS, ENDS_FIRST, TAKES_ANY, "allowzero shape"},
    {"Shape", onnx_shape, 1, SHAPE_READER, ENDS_FIRST, TAKES_ANY, "end start"},
    {"Sigmoid", onnx_sigmoid, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, ""},
    {"Slice", onnx_slice, 1, SHAPED_BY_SETTINGS, ENDS_NONE, TAKES_ANY, "axes ends starts"},
    {"Softmax", onnx_softmax, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_FLOATS, "axis"},
    {"Split", onnx_split, 1, SHAPED_BY_SETTINGS, ENDS_NONE, TAKES_ANY, "axis num_outputs split"},
    {"Sqrt", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, ""},
    {"Squeeze", onnx_squeeze, 1, SHAPED_BY_SETTINGS, ENDS_FIRST, TAKES_ANY, "axes"},
    {"Sub", onnx_sub, 2, SHAPED_BY_BROADCAST, ENDS_FIRST | ENDS_SECOND, TAKES_NUMBERS,
     "axis broadcast"},
    {"Sum", onnx_add, 1, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_NUMBERS, ""},
    {"Tanh", onnx_tanh, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_FLOATS, ""},
    {"Transpose", onnx_transpose, 1, SHAPED_BY_SHAPES, ENDS_NONE, TAKES_ANY, "perm"},
    {"Unsqueeze", onnx_unsqueeze, 1, SHAPED_BY_SETTINGS, ENDS_FIRST, TAKES_ANY, "axes"},
    {"Where", onnx_where, 3, SHAPED_BY_BROADCAST, ENDS_NONE, TAKES_ANY, ""},
    /* These turn up in the unused spread of a stochastic policy. */
    {"Erf", NULL, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_ANY, ""},
    {"RandomNormalLike", NULL, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_ANY, ""},
    {"Softplus", NULL, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_ANY, ""},
};

#define TREE_ATTRIBUTES                                                                            \
    "base_values base_values_as_tensor nodes_falsenodeids nodes_featureids nodes_hitrates "        \
    "nodes_hitrates_as_tensor nodes_missing_value_tracks_true nodes_modes nodes_nodeids "          \
    "nodes_treeids nodes_truenodeids nodes_values nodes_values_as_tensor post_transform "

static const onnx_operator MACHINE_LEARNING[] = {
    {"ArrayFeatureExtractor", onnx_pick_label, 2, SHAPED_BY_VALUES, ENDS_SECOND, TAKES_ANY, ""},
    {"Scaler", onnx_scaler, 1, SHAPED_AS_FIRST, ENDS_NONE, TAKES_ANY, "offset scale"},
    {"TreeEnsembleClassifier", onnx_tree_classifier, 1, SHAPED_BY_VALUES, ENDS_NONE, TAKES_ANY,
     TREE_ATTRIBUTES "class_ids class_nodeids class_treeids class_weights class_weights_as_tensor "
                     "classlabels_int64s classlabels_strings"},
    {"TreeEnsembleRegressor", onnx_tree_regressor, 1, SHAPED_BY_VALUES, ENDS_NONE, TAKES_ANY,
     TREE_ATTRIBUTES "aggregate_function n_targets target_ids target_nodeids target_treeids "
                     "target_weights target_weights_as_tensor"},
    {"ZipMap", onnx_identity, 1, SHAPED_AS_FIRST, ENDS_FIRST, TAKES_ANY,
     "classlabels_int64s classlabels_strings"},
};

static const onnx_operator *find(const onnx_operator *table, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(table[i].name, name) == 0) {
            return &table[i];
        }
    }
    return NULL;
}

const onnx_operator *onnx_find_operator(const onnx_node *node)
{
    if (strcmp(node->domain, "ai.onnx.ml") == 0) {
        return find(MACHINE_LEARNING, COUNT_OF(MACHINE_LEARNING), node->op_type);
    }
    const bool standard = node->domain[0] == '\0' || strcmp(node->domain, "ai.onnx") == 0;
    return standard ? find(STANDARD, COUNT_OF(STANDARD), node->op_type) : NULL;
}
