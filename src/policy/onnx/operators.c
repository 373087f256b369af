#include "policy/onnx/operators.h"

#include <string.h>

#include "base/array.h"

static const onnx_operator STANDARD[] = {
    {"Abs", onnx_abs, 1, SHAPED_AS_FIRST, false},
    {"Add", onnx_add, 2, SHAPED_BY_BROADCAST, false},
    {"ArgMax", onnx_argmax, 1, SHAPED_BY_SHAPES, true},
    {"BatchNormalization", onnx_batch_normalization, 5, SHAPED_AS_FIRST, false},
    {"Cast", onnx_cast, 1, SHAPED_AS_FIRST, true},
    {"Clip", onnx_clip, 1, SHAPED_AS_FIRST, false},
    {"Concat", onnx_concat, 1, SHAPED_BY_SHAPES, false},
    {"Constant", onnx_constant, 0, SHAPED_BY_VALUES, false},
    {"ConstantOfShape", onnx_constant_of_shape, 1, SHAPED_BY_VALUES, false},
    {"Conv", onnx_conv, 2, SHAPED_BY_SHAPES, false},
    {"Div", onnx_div, 2, SHAPED_BY_BROADCAST, false},
    {"Dropout", onnx_dropout, 1, SHAPED_AS_FIRST, true},
    {"Elu", onnx_elu, 1, SHAPED_AS_FIRST, false},
    {"Equal", onnx_equal, 2, SHAPED_BY_BROADCAST, false},
    {"Exp", onnx_fold_function, 1, SHAPED_AS_FIRST, true},
    {"Expand", onnx_expand, 2, SHAPED_BY_SETTINGS, true},
    {"Flatten", onnx_flatten, 1, SHAPED_BY_SHAPES, true},
    {"Gather", onnx_gather, 2, SHAPED_BY_SETTINGS, false},
    {"Gemm", onnx_gemm, 2, SHAPED_BY_SHAPES, false},
    {"Identity", onnx_identity, 1, SHAPED_AS_FIRST, true},
    {"LeakyRelu", onnx_leaky_relu, 1, SHAPED_AS_FIRST, false},
    {"Log", onnx_fold_function, 1, SHAPED_AS_FIRST, true},
    {"LogSoftmax", onnx_log_softmax, 1, SHAPED_AS_FIRST, true},
    {"MatMul", onnx_matmul, 2, SHAPED_BY_SHAPES, false},
    {"Max", onnx_max, 1, SHAPED_BY_BROADCAST, false},
    {"Min", onnx_min, 1, SHAPED_BY_BROADCAST, false},
    {"Mul", onnx_mul, 2, SHAPED_BY_BROADCAST, false},
    {"Neg", onnx_neg, 1, SHAPED_AS_FIRST, false},
    {"PRelu", onnx_prelu, 2, SHAPED_AS_FIRST, false},
    {"Pow", onnx_pow, 2, SHAPED_BY_BROADCAST, false},
    {"Reciprocal", onnx_fold_function, 1, SHAPED_AS_FIRST, false},
    {"ReduceLogSumExp", onnx_reduce_log_sum_exp, 1, SHAPED_BY_SETTINGS, true},
    {"ReduceMean", onnx_reduce_mean, 1, SHAPED_BY_SETTINGS, false},
    {"ReduceSum", onnx_reduce_sum, 1, SHAPED_BY_SETTINGS, false},
    {"Relu", onnx_relu, 1, SHAPED_AS_FIRST, false},
    {"Reshape", onnx_reshape, 1, SHAPED_BY_SETTINGS, true},
    {"Shape", onnx_shape, 1, SHAPE_READER, true},
    {"Sigmoid", onnx_sigmoid, 1, SHAPED_AS_FIRST, false},
    {"Slice", onnx_slice, 1, SHAPED_BY_SETTINGS, false},
    {"Softmax", onnx_softmax, 1, SHAPED_AS_FIRST, true},
    {"Split", onnx_split, 1, SHAPED_BY_SETTINGS, false},
    {"Sqrt", onnx_fold_function, 1, SHAPED_AS_FIRST, false},
    {"Squeeze", onnx_squeeze, 1, SHAPED_BY_SETTINGS, true},
    {"Sub", onnx_sub, 2, SHAPED_BY_BROADCAST, true},
    {"Sum", onnx_add, 1, SHAPED_BY_BROADCAST, false},
    {"Tanh", onnx_tanh, 1, SHAPED_AS_FIRST, false},
    {"Transpose", onnx_transpose, 1, SHAPED_BY_SHAPES, false},
    {"Unsqueeze", onnx_unsqueeze, 1, SHAPED_BY_SETTINGS, true},
    {"Where", onnx_where, 3, SHAPED_BY_BROADCAST, false},
    /* These turn up in the unused spread of a stochastic policy. */
    {"Erf", NULL, 1, SHAPED_AS_FIRST, false},
    {"RandomNormalLike", NULL, 1, SHAPED_AS_FIRST, false},
    {"Softplus", NULL, 1, SHAPED_AS_FIRST, false},
};

static const onnx_operator MACHINE_LEARNING[] = {
    {"Scaler", onnx_scaler, 1, SHAPED_AS_FIRST, false},
    {"TreeEnsembleClassifier", onnx_tree_classifier, 1, SHAPED_BY_VALUES, false},
    {"TreeEnsembleRegressor", onnx_tree_regressor, 1, SHAPED_BY_VALUES, false},
    {"ZipMap", onnx_identity, 1, SHAPED_AS_FIRST, true},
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
