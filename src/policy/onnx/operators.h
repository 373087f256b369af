/* The ONNX operators. Each fills in its call's results. */
#ifndef SMALTO_POLICY_ONNX_OPERATORS_H
#define SMALTO_POLICY_ONNX_OPERATORS_H

#include "policy/onnx/import.h"

/* What the shape of an operator's result depends on. */
typedef enum {
    SHAPED_AS_FIRST,     /* It is the first operand's shape. */
    SHAPED_BY_BROADCAST, /* It is the operands' shapes, broadcast. */
    SHAPED_BY_SHAPES,    /* The operands' shapes. */
    SHAPED_BY_SETTINGS,  /* The first operand's shape and the other operands' values. */
    SHAPED_BY_VALUES,    /* The operands' values. */
    SHAPE_READER         /* Even its values depend on shapes alone. */
} shape_rule;

enum {
    ENDS_NONE = 0,
    ENDS_FIRST = 1,
    ENDS_SECOND = 2,
    ENDING_OPERANDS = 2
};

/* The types that an operator's first operand may have. */
typedef enum {
    TAKES_FLOATS,
    TAKES_NUMBERS, /* Integers too, if all operands are constants. */
    TAKES_ANY      /* It moves or compares the elements, or sees to their types itself. */
} type_rule;

typedef struct {
    const char *name;
    /* NULL for an operator of which only the result's shape is known. */
    smalto_status (*run)(const onnx_call *call);
    size_t least_operands;
    shape_rule shape;
    unsigned endings; /* A bit for each operand that may have an ending. */
    type_rule takes;
    const char *attributes; /* Those that it may have, with spaces between them. */
} onnx_operator;

/* NULL if the node's operator is unknown. */
const onnx_operator *onnx_find_operator(const onnx_node *node);

/* checks.c */
smalto_status onnx_check_attributes(const onnx_call *call, const onnx_operator *type);
/* Runs the operator in the type of its first operand. */
smalto_status onnx_run_typed(const onnx_call *call, const onnx_operator *type);
/* Input error unless `x` is exactly one value of the integer type. */
smalto_status onnx_require_whole(const onnx_call *call, const linear *x, onnx_type type);

/* cast.c */
smalto_status onnx_cast(const onnx_call *call);

/* arithmetic.c */
smalto_status onnx_add(const onnx_call *call);
smalto_status onnx_sub(const onnx_call *call);
smalto_status onnx_mul(const onnx_call *call);
smalto_status onnx_div(const onnx_call *call);
smalto_status onnx_neg(const onnx_call *call);
smalto_status onnx_batch_normalization(const onnx_call *call);
smalto_status onnx_scaler(const onnx_call *call);
smalto_status onnx_reduce_sum(const onnx_call *call);
smalto_status onnx_reduce_mean(const onnx_call *call);
/* Makes `out` of a + factor * b, broadcast. The factor is a constant. */
smalto_status onnx_add_scaled(tensor *out, const onnx_call *call, const tensor *a, const tensor *b,
                              linear factor);
/* Adds a * b to the builder's sum. */
smalto_status onnx_add_product(const onnx_call *call, const linear *a, const linear *b);
/* A finite attribute, which a runtime converts to the node's type. */
smalto_status onnx_coefficient(linear *out, const onnx_call *call, const char *name,
                               double otherwise);
/* The result's shape for a Reduce operator, and that shape with every axis kept. */
smalto_status onnx_reduced_shape(tensor_shape *shape, tensor_shape *kept, const onnx_call *call);

/* constants.c */
smalto_status onnx_constant(const onnx_call *call);
smalto_status onnx_constant_of_shape(const onnx_call *call);
smalto_status onnx_shape(const onnx_call *call);
smalto_status onnx_equal(const onnx_call *call);
smalto_status onnx_where(const onnx_call *call);
smalto_status onnx_pow(const onnx_call *call);
/* Sqrt, Reciprocal, Exp or Log. */
smalto_status onnx_fold_function(const onnx_call *call);

/* dense.c */
smalto_status onnx_gemm(const onnx_call *call);
smalto_status onnx_matmul(const onnx_call *call);
smalto_status onnx_conv(const onnx_call *call);

/* activations.c */
smalto_status onnx_relu(const onnx_call *call);
smalto_status onnx_leaky_relu(const onnx_call *call);
smalto_status onnx_prelu(const onnx_call *call);
smalto_status onnx_abs(const onnx_call *call);
smalto_status onnx_elu(const onnx_call *call);
smalto_status onnx_tanh(const onnx_call *call);
smalto_status onnx_sigmoid(const onnx_call *call);
smalto_status onnx_clip(const onnx_call *call);
smalto_status onnx_min(const onnx_call *call);
smalto_status onnx_max(const onnx_call *call);
/* Makes `out` of the neurons of a new layer: see builder_layer. */
smalto_status onnx_make_layer(tensor *out, const onnx_call *call, const tensor *x,
                              const activation *functions, size_t step);

/* reshape.c: these keep the elements in their order. */
smalto_status onnx_identity(const onnx_call *call);
smalto_status onnx_dropout(const onnx_call *call);
smalto_status onnx_flatten(const onnx_call *call);
smalto_status onnx_reshape(const onnx_call *call);
smalto_status onnx_squeeze(const onnx_call *call);
smalto_status onnx_unsqueeze(const onnx_call *call);
/* Makes the result of the first operand's elements, in another shape. */
smalto_status onnx_view_as(const onnx_call *call, const tensor_shape *shape);
/* Input error if `training`, or if an early operator set leaves the node in training mode. */
smalto_status onnx_refuse_training(const onnx_call *call, bool training);

/* rearrange.c */
smalto_status onnx_expand(const onnx_call *call);
smalto_status onnx_transpose(const onnx_call *call);
smalto_status onnx_slice(const onnx_call *call);
smalto_status onnx_split(const onnx_call *call);
smalto_status onnx_gather(const onnx_call *call);
smalto_status onnx_concat(const onnx_call *call);
/* An index that may count back from `size`, moved into [least, most]. */
int64_t onnx_clamp_index(int64_t index, int64_t size, int64_t least, int64_t most);

/* heads.c */
smalto_status onnx_softmax(const onnx_call *call);
smalto_status onnx_log_softmax(const onnx_call *call);
smalto_status onnx_argmax(const onnx_call *call);
smalto_status onnx_reduce_log_sum_exp(const onnx_call *call);
/* Gather or ArrayFeatureExtractor, where ArgMax picks one of a list of constants. */
smalto_status onnx_pick_label(const onnx_call *call);
/* Sub, Exp or Log, where an operand has an ending. */
smalto_status onnx_continue_ending(const onnx_call *call);
/* The error for using a tensor with an ending in any other way. */
smalto_status onnx_misplaced_ending(const onnx_call *call);

/* trees.c */
smalto_status onnx_tree_classifier(const onnx_call *call);
smalto_status onnx_tree_regressor(const onnx_call *call);

#endif
