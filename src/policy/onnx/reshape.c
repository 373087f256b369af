/* Operators that keep the elements in their order. */
#include "policy/onnx/operators.h"

smalto_status onnx_view_as(const onnx_call *call, const tensor_shape *shape)
{
    if (shape_count(shape) != call->operands[0]->count) {
        return call_misfit(call);
    }
    call->results[0] = *call->operands[0];
    call->results->shape = *shape;
    return SMALTO_OK;
}

smalto_status onnx_identity(const onnx_call *call)
{
    return onnx_view_as(call, &call->operands[0]->shape);
}

smalto_status onnx_dropout(const onnx_call *call)
{
    double training = 0.0;
    if (call_operand(call, 2) != NULL) {
        TRY(tensor_number(&training, call->operands[2], 0, call->error));
    }
    TRY(onnx_refuse_training(call, training != 0.0));
    return onnx_identity(call);
}

smalto_status onnx_refuse_training(const onnx_call *call, bool training)
{
    if (!training && call_integer(call, "is_test", call->in->opset >= 7) != 0) {
        return SMALTO_OK;
    }
    return FAIL_INPUT(call->error, "it is in training mode. Export the network in evaluation mode");
}

smalto_status onnx_flatten(const onnx_call *call)
{
    const tensor_shape *shape = &call->operands[0]->shape;
    const int64_t given = call_integer(call, "axis", 1);
    size_t axis = shape->rank;
    if (given != (int64_t)shape->rank) {
        TRY(shape_axis(&axis, given, shape->rank, call->error));
    }
    return onnx_view_as(
        call,
        &(tensor_shape){2, {shape_span(shape, 0, axis), shape_span(shape, axis, shape->rank)}});
}

smalto_status onnx_reshape(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    integer_list given;
    TRY(call_integers(&given, call, "shape", 1));
    if (!given.given || given.count > TENSOR_MAX_RANK) {
        return call_misfit(call);
    }
    int64_t dims[TENSOR_MAX_RANK] = {0};
    size_t open = given.count;
    for (size_t i = 0; i < given.count; i++) {
        dims[i] = given.items[i];
        if (dims[i] == 0 && i < x->shape.rank && call_integer(call, "allowzero", 0) == 0) {
            dims[i] = (int64_t)x->shape.dims[i];
        } else if (dims[i] == -1 && open == given.count) {
            open = i;
            dims[i] = 1;
        }
    }
    tensor_shape shape;
    TRY(shape_from(&shape, dims, given.count, call->error));
    const size_t others = shape_count(&shape);
    if (open < given.count && others > 0) {
        shape.dims[open] = x->count / others;
    }
    return onnx_view_as(call, &shape);
}

smalto_status onnx_squeeze(const onnx_call *call)
{
    const tensor_shape *from = &call->operands[0]->shape;
    bool marked[TENSOR_MAX_RANK];
    bool given = false;
    TRY(call_axes(marked, &given, call, from->rank));
    tensor_shape shape = {0};
    for (size_t i = 0; i < from->rank; i++) {
        if (given ? !marked[i] : from->dims[i] != 1) {
            shape.dims[shape.rank++] = from->dims[i];
        }
    }
    return onnx_view_as(call, &shape);
}

smalto_status onnx_unsqueeze(const onnx_call *call)
{
    const tensor_shape *from = &call->operands[0]->shape;
    integer_list axes;
    TRY(call_integers(&axes, call, "axes", 1));
    tensor_shape shape = {.rank = from->rank + axes.count};
    if (shape.rank > TENSOR_MAX_RANK) {
        return call_misfit(call);
    }
    bool marked[TENSOR_MAX_RANK];
    bool given = false;
    TRY(call_axes(marked, &given, call, shape.rank));
    for (size_t i = 0, next = 0; i < shape.rank; i++) {
        shape.dims[i] = marked[i] ? 1 : from->dims[next++];
    }
    return onnx_view_as(call, &shape);
}

smalto_status onnx_reduced_shape(tensor_shape *shape, tensor_shape *kept, const onnx_call *call)
{
    bool marked[TENSOR_MAX_RANK];
    bool given = false;
    *kept = call->operands[0]->shape;
    TRY(call_axes(marked, &given, call, kept->rank));
    const bool all = !given && call_integer(call, "noop_with_empty_axes", 0) == 0;
    shape->rank = 0;
    for (size_t i = 0; i < kept->rank; i++) {
        if (marked[i] || all) {
            kept->dims[i] = 1;
        }
        if (!(marked[i] || all) || call_integer(call, "keepdims", 1) != 0) {
            shape->dims[shape->rank++] = kept->dims[i];
        }
    }
    return SMALTO_OK;
}
