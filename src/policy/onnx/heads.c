/* The operators that turn scores into probabilities or a choice. They are not computed here: the
 * result remembers its scores. */
#include <math.h>
#include <string.h>

#include "policy/onnx/operators.h"

smalto_status onnx_misplaced_ending(const onnx_call *call)
{
    return FAIL_INPUT(call->error,
                      "it computes on the result of ArgMax, Softmax, a log-sum-exp or decision "
                      "trees, which Smalto supports only at the end of a network. Export the "
                      "scores, and move this step into the model file");
}

/* Makes a result of the given shape that stands for `head` of the first operand's scores. The
 * operator works on `span` elements at a time. */
static smalto_status end_with(const onnx_call *call, policy_head head, const tensor_shape *shape,
                              size_t span)
{
    const tensor *x = call->operands[0];
    TRY(tensor_new(call->results, call->in, shape));
    if (call->shape_only) {
        return SMALTO_OK;
    }
    if (span != x->count || span == 0) {
        return FAIL_INPUT(call->error,
                          "it works on %zu of its %zu values at a time. Smalto supports one "
                          "choice among all the scores: export a single action head, for one state",
                          span, x->count);
    }
    tensor_ending ending = x->ending;
    /* A log-softmax only shifts the scores, and a softmax keeps their order. */
    if (ending.refusal != NULL || ending.head == POLICY_HEAD_ARGMAX ||
        (ending.head == POLICY_HEAD_SOFTMAX && head != POLICY_HEAD_ARGMAX)) {
        return onnx_misplaced_ending(call);
    }
    if (!tensor_has_ending(x)) {
        ending = (tensor_ending){.scores = x->values, .score_count = x->count};
    }
    ending.head = head;
    if (head != POLICY_HEAD_ARGMAX) {
        ending.normalised = true;
        head_add_step(&ending.rounding, call->in->builder.format, head == POLICY_HEAD_SOFTMAX);
    }
    call->results->ending = ending;
    return SMALTO_OK;
}

static smalto_status normalise(const onnx_call *call, policy_head head)
{
    const tensor_shape *shape = &call->operands[0]->shape;
    /* Before operator set 13, the axis and all later ones are taken together. */
    const bool old = call->in->opset < 13;
    size_t axis = 0;
    TRY(shape_axis(&axis, call_integer(call, "axis", old && shape->rank > 1 ? 1 : -1), shape->rank,
                   call->error));
    return end_with(call, head, shape, shape_span(shape, axis, old ? shape->rank : axis + 1));
}

smalto_status onnx_softmax(const onnx_call *call)
{
    return normalise(call, POLICY_HEAD_SOFTMAX);
}

smalto_status onnx_log_softmax(const onnx_call *call)
{
    return normalise(call, POLICY_HEAD_LOG_SOFTMAX);
}

smalto_status onnx_argmax(const onnx_call *call)
{
    const tensor_shape *from = &call->operands[0]->shape;
    size_t axis = 0;
    TRY(shape_axis(&axis, call_integer(call, "axis", 0), from->rank, call->error));
    tensor_shape shape = {0};
    for (size_t i = 0; i < from->rank; i++) {
        if (i != axis || call_integer(call, "keepdims", 1) != 0) {
            shape.dims[shape.rank++] = i == axis ? 1 : from->dims[i];
        }
    }
    TRY(end_with(call, POLICY_HEAD_ARGMAX, &shape, from->dims[axis]));
    call->results->type = TYPE_INT64;
    call->results->ending.last_wins = call_integer(call, "select_last_index", 0) != 0;
    return SMALTO_OK;
}

smalto_status onnx_reduce_log_sum_exp(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    tensor_shape shape;
    tensor_shape kept;
    TRY(onnx_reduced_shape(&shape, &kept, call));
    const size_t groups = shape_count(&kept);
    TRY(end_with(call, POLICY_HEAD_NONE, &shape, groups > 0 ? x->count / groups : 0));
    call->results->ending.log_sum_exp_of = x->values;
    call->results->ending.refusal = "a log-sum-exp";
    return SMALTO_OK;
}

smalto_status onnx_pick_label(const onnx_call *call)
{
    const tensor *labels = call->operands[0];
    const tensor *choice = call->operands[1];
    bool valid = choice->ending.head == POLICY_HEAD_ARGMAX && choice->ending.labels == NULL &&
                 labels->shape.rank == 1 && labels->count >= choice->ending.score_count &&
                 tensor_is_constant(labels);
    for (size_t i = 0; valid && i < labels->count; i++) {
        valid = linear_is_exact(&labels->values[i]) && isfinite(labels->values[i].constant.lo);
    }
    if (!valid) {
        return FAIL_INPUT(
            call->error, "Smalto lets only a final ArgMax pick from a tensor, and only from a list "
                         "of numbers. Export the scores, and list the actions in the model file");
    }
    call->results[0] = *choice;
    call->results->type = labels->type;
    call->results->ending.labels = labels->values;
    return SMALTO_OK;
}

smalto_status onnx_continue_ending(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    const char *name = call->node->op_type;
    if (strcmp(name, "Sub") == 0 && call->operands[1]->ending.log_sum_exp_of == x->values) {
        tensor_shape shape;
        TRY(call_broadcast(&shape, call));
        TRY(end_with(call, POLICY_HEAD_LOG_SOFTMAX, &shape, x->count));
        /* The log-sum-exp may have been taken in a coarser type than this step. */
        head_rounding *rounding = &call->results->ending.rounding;
        rounding->unit = greater(rounding->unit, call->operands[1]->ending.rounding.unit);
        return SMALTO_OK;
    }
    const bool exponential = strcmp(name, "Exp") == 0 && x->ending.head == POLICY_HEAD_LOG_SOFTMAX;
    const bool logarithm = strcmp(name, "Log") == 0 && x->ending.head == POLICY_HEAD_SOFTMAX;
    if (!exponential && !logarithm) {
        return onnx_misplaced_ending(call);
    }
    TRY(tensor_new(call->results, call->in, &x->shape));
    call->results->ending = x->ending;
    head_add_step(&call->results->ending.rounding, call->in->builder.format, true);
    call->results->ending.head = exponential ? POLICY_HEAD_SOFTMAX : POLICY_HEAD_LOG_SOFTMAX;
    return SMALTO_OK;
}
