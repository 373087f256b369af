#include "policy/onnx/operators.h"

#include <string.h>

#include "base/array.h"

static const onnx_operator STANDARD[] = {
    {"Abs", onnx_abs, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Add", onnx_add, 2, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"ArgMax", onnx_argmax, 1, SHAPED_BY_SHAPES, ENDS_FIRST},
    {"BatchNormalization", onnx_batch_normalization, 5, SHAPED_AS_FIRST, ENDS_NONE},
    {"Cast", onnx_cast, 1, SHAPED_AS_FIRST, ENDS_FIRST},
    {"Clip", onnx_clip, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Concat", onnx_concat, 1, SHAPED_BY_SHAPES, ENDS_NONE},
    {"Constant", onnx_constant, 0, SHAPED_BY_VALUES, ENDS_NONE},
    {"ConstantOfShape", onnx_constant_of_shape, 1, SHAPED_BY_VALUES, ENDS_NONE},
    {"Conv", onnx_conv, 2, SHAPED_BY_SHAPES, ENDS_NONE},
    {"Div", onnx_div, 2, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"Dropout", onnx_dropout, 1, SHAPED_AS_FIRST, ENDS_FIRST},
    {"Elu", onnx_elu, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Equal", onnx_equal, 2, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"Exp", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_FIRST},
    {"Expand", onnx_expand, 2, SHAPED_BY_SETTINGS, ENDS_FIRST},
    {"Flatten", onnx_flatten, 1, SHAPED_BY_SHAPES, ENDS_FIRST},
    {"Gather", onnx_gather, 2, SHAPED_BY_SETTINGS, ENDS_SECOND},
    {"Gemm", onnx_gemm, 2, SHAPED_BY_SHAPES, ENDS_NONE},
    {"Identity", onnx_identity, 1, SHAPED_AS_FIRST, ENDS_FIRST},
    {"LeakyRelu", onnx_leaky_relu, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Log", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_FIRST},
    {"LogSoftmax", onnx_log_softmax, 1, SHAPED_AS_FIRST, ENDS_FIRST},
    {"MatMul", onnx_matmul, 2, SHAPED_BY_SHAPES, ENDS_NONE},
    {"Max", onnx_max, 1, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"Min", onnx_min, 1, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"Mul", onnx_mul, 2, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"Neg", onnx_neg, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"PRelu", onnx_prelu, 2, SHAPED_AS_FIRST, ENDS_NONE},
    {"Pow", onnx_pow, 2, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"Reciprocal", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"ReduceLogSumExp", onnx_reduce_log_sum_exp, 1, SHAPED_BY_SETTINGS, ENDS_FIRST},
    {"ReduceMean", onnx_reduce_mean, 1, SHAPED_BY_SETTINGS, ENDS_NONE},
    {"ReduceSum", onnx_reduce_sum, 1, SHAPED_BY_SETTINGS, ENDS_NONE},
    {"Relu", onnx_relu, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Reshape", onnx_reshape, 1, SHAPED_BY_SETTINGS, ENDS_FIRST},
    {"Shape", onnx_shape, 1, SHAPE_READER, ENDS_FIRST},
    {"Sigmoid", onnx_sigmoid, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Slice", onnx_slice, 1, SHAPED_BY_SETTINGS, ENDS_NONE},
    {"Softmax", onnx_softmax, 1, SHAPED_AS_FIRST, ENDS_FIRST},
    {"Split", onnx_split, 1, SHAPED_BY_SETTINGS, ENDS_NONE},
    {"Sqrt", onnx_fold_function, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Squeeze", onnx_squeeze, 1, SHAPED_BY_SETTINGS, ENDS_FIRST},
    {"Sub", onnx_sub, 2, SHAPED_BY_BROADCAST, ENDS_FIRST | ENDS_SECOND},
    {"Sum", onnx_add, 1, SHAPED_BY_BROADCAST, ENDS_NONE},
    {"Tanh", onnx_tanh, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Transpose", onnx_transpose, 1, SHAPED_BY_SHAPES, ENDS_NONE},
    {"Unsqueeze", onnx_unsqueeze, 1, SHAPED_BY_SETTINGS, ENDS_FIRST},
    {"Where", onnx_where, 3, SHAPED_BY_BROADCAST, ENDS_NONE},
    /* These turn up in the unused spread of a stochastic policy. */
    {"Erf", NULL, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"RandomNormalLike", NULL, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"Softplus", NULL, 1, SHAPED_AS_FIRST, ENDS_NONE},
};

static const onnx_operator MACHINE_LEARNING[] = {
    {"ArrayFeatureExtractor", onnx_pick_label, 2, SHAPED_BY_VALUES, ENDS_SECOND},
    {"Scaler", onnx_scaler, 1, SHAPED_AS_FIRST, ENDS_NONE},
    {"TreeEnsembleClassifier", onnx_tree_classifier, 1, SHAPED_BY_VALUES, ENDS_NONE},
    {"TreeEnsembleRegressor", onnx_tree_regressor, 1, SHAPED_BY_VALUES, ENDS_NONE},
    {"ZipMap", onnx_identity, 1, SHAPED_AS_FIRST, ENDS_FIRST},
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
