/* Operators that pick, repeat and reorder elements. */
#include <string.h>

#include "policy/onnx/operators.h"

/* Picks elements of a tensor: a step along an axis of the result moves by that axis's stride. */
typedef struct {
    tensor_shape shape;
    int64_t start, strides[TENSOR_MAX_RANK];
} view;

static view whole_view(const tensor_shape *shape)
{
    view whole = {.shape = *shape};
    for (size_t i = 0; i < shape->rank; i++) {
        whole.strides[i] = (int64_t)shape_span(shape, i + 1, shape->rank);
    }
    return whole;
}

static smalto_status copy_view(tensor *out, const onnx_call *call, const view *picked)
{
    const tensor *x = call->operands[0];
    TRY(tensor_new(out, call->in, &picked->shape));
    for (size_t i = 0; i < out->count; i++) {
        int64_t source = picked->start;
        size_t rest = i;
        for (size_t axis = out->shape.rank; axis-- > 0; rest /= out->shape.dims[axis]) {
            source += (int64_t)(rest % out->shape.dims[axis]) * picked->strides[axis];
        }
        out->values[i] = x->values[source];
    }
    return SMALTO_OK;
}

smalto_status onnx_expand(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    tensor *out = call->results;
    integer_list dims;
    tensor_shape shape;
    TRY(call_integers(&dims, call, "shape", 1));
    TRY(shape_from(&shape, dims.items, dims.count, call->error));
    TRY(shape_broadcast(&shape, &x->shape, call->error));
    if (shape_count(&shape) == x->count) {
        return onnx_view_as(call, &shape);
    }
    if (tensor_has_ending(x) && !call->shape_only) {
        return onnx_misplaced_ending(call);
    }
    TRY(tensor_new(out, call->in, &shape));
    for (size_t i = 0; i < out->count; i++) {
        out->values[i] = *tensor_broadcast_at(x, out, i);
    }
    return SMALTO_OK;
}

smalto_status onnx_transpose(const onnx_call *call)
{
    const view whole = whole_view(&call->operands[0]->shape);
    const size_t rank = whole.shape.rank;
    const onnx_attribute *order = call_attribute(call, "perm");
    if (order != NULL && order->n_ints != rank) {
        return call_misfit(call);
    }
    view turned = whole;
    bool used[TENSOR_MAX_RANK] = {false};
    for (size_t i = 0; i < rank; i++) {
        size_t axis = rank - 1 - i;
        if (order != NULL) {
            TRY(shape_axis(&axis, order->ints[i], rank, call->error));
        }
        if (used[axis]) {
            return call_misfit(call);
        }
        used[axis] = true;
        turned.shape.dims[i] = whole.shape.dims[axis];
        turned.strides[i] = whole.strides[axis];
    }
    return copy_view(call->results, call, &turned);
}

int64_t onnx_clamp_index(int64_t index, int64_t size, int64_t least, int64_t most)
{
    const int64_t counted = index < 0 ? index + size : index;
    const int64_t raised = counted < least ? least : counted;
    return raised > most ? most : raised;
}

static void slice_axis(view *picked, size_t axis, int64_t start, int64_t end, int64_t step)
{
    const int64_t size = (int64_t)picked->shape.dims[axis];
    const bool forward = step > 0;
    start = onnx_clamp_index(start, size, 0, forward ? size : size - 1);
    end = onnx_clamp_index(end, size, forward ? 0 : -1, forward ? size : size - 1);
    const int64_t length = forward ? end - start : start - end;
    const int64_t stride = step > size || step < -size ? size + 1 : forward ? step : -step;
    picked->shape.dims[axis] = length > 0 ? (size_t)((length - 1) / stride + 1) : 0;
    picked->start += start * picked->strides[axis];
    picked->strides[axis] *= forward ? stride : -stride;
}

smalto_status onnx_slice(const onnx_call *call)
{
    view picked = whole_view(&call->operands[0]->shape);
    integer_list starts;
    integer_list ends;
    integer_list axes;
    integer_list steps;
    TRY(call_integers(&starts, call, "starts", 1));
    TRY(call_integers(&ends, call, "ends", 2));
    TRY(call_integers(&axes, call, "axes", 3));
    TRY(call_integers(&steps, call, "steps", 4));
    if (ends.count != starts.count || (axes.given && axes.count != starts.count) ||
        (steps.given && steps.count != starts.count)) {
        return call_misfit(call);
    }
    bool used[TENSOR_MAX_RANK] = {false};
    for (size_t i = 0; i < starts.count; i++) {
        size_t axis = 0;
        const int64_t step = steps.given ? steps.items[i] : 1;
        TRY(shape_axis(&axis, axes.given ? axes.items[i] : (int64_t)i, picked.shape.rank,
                       call->error));
        if (step == 0 || used[axis]) {
            return call_misfit(call);
        }
        if (step < 0 && ends.items[i] >= INT32_MAX) {
            return FAIL_INPUT(call->error,
                              "it steps back to the largest integer, which gives nothing in some "
                              "runtimes and everything in others. End it at the smallest integer");
        }
        used[axis] = true;
        slice_axis(&picked, axis, starts.items[i], ends.items[i], step);
    }
    return copy_view(call->results, call, &picked);
}

smalto_status onnx_split(const onnx_call *call)
{
    view part = whole_view(&call->operands[0]->shape);
    const size_t parts = call->node->n_output;
    size_t axis = 0;
    integer_list sizes;
    TRY(shape_axis(&axis, call_integer(call, "axis", 0), part.shape.rank, call->error));
    TRY(call_integers(&sizes, call, "split", 1));
    if ((sizes.given && sizes.count != parts) ||
        call_integer(call, "num_outputs", (int64_t)parts) != (int64_t)parts) {
        return call_misfit(call);
    }
    size_t left = part.shape.dims[axis];
    const size_t even = (left + parts - 1) / parts;
    for (size_t i = 0; i < parts; i++) {
        const size_t size = sizes.given ? (size_t)sizes.items[i] : even < left ? even : left;
        if (size > left) {
            return call_misfit(call);
        }
        part.shape.dims[axis] = size;
        TRY(copy_view(&call->results[i], call, &part));
        part.start += (int64_t)size * part.strides[axis];
        left -= size;
    }
    return left == 0 ? SMALTO_OK : call_misfit(call);
}

smalto_status onnx_gather(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    const tensor *indices = call->operands[1];
    tensor *out = call->results;
    if (tensor_has_ending(indices)) {
        return onnx_pick_label(call);
    }
    size_t axis = 0;
    TRY(shape_axis(&axis, call_integer(call, "axis", 0), x->shape.rank, call->error));
    tensor_shape shape = x->shape;
    shape.rank += indices->shape.rank - 1;
    if (shape.rank > TENSOR_MAX_RANK) {
        return call_misfit(call);
    }
    for (size_t i = axis; i < shape.rank; i++) {
        shape.dims[i] = i - axis < indices->shape.rank ? indices->shape.dims[i - axis]
                                                       : x->shape.dims[i + 1 - indices->shape.rank];
    }
    TRY(tensor_new(out, call->in, &shape));
    const int64_t size = (int64_t)x->shape.dims[axis];
    const size_t inner = shape_span(&x->shape, axis + 1, x->shape.rank);
    for (size_t i = 0; i * inner < out->count; i++) {
        int64_t index = 0;
        TRY(tensor_integer(&index, indices, i % indices->count, call->error));
        if (index < -size || index >= size) {
            return call_misfit(call);
        }
        const size_t source =
            i / indices->count * (size_t)size + (size_t)(index < 0 ? index + size : index);
        memcpy(out->values + i * inner, x->values + source * inner, inner * sizeof *x->values);
    }
    return SMALTO_OK;
}

smalto_status onnx_concat(const onnx_call *call)
{
    tensor *out = call->results;
    tensor_shape shape = call->operands[0]->shape;
    size_t axis = 0;
    TRY(shape_axis(&axis, call_integer(call, "axis", 1), shape.rank, call->error));
    for (size_t k = 1; k < call->operand_count; k++) {
        const tensor_shape *part = &call->operands[k]->shape;
        bool fits = part->rank == shape.rank;
        for (size_t i = 0; fits && i < shape.rank; i++) {
            fits = i == axis || part->dims[i] == shape.dims[i];
        }
        if (!fits) {
            return call_misfit(call);
        }
        shape.dims[axis] += part->dims[axis];
    }
    TRY(tensor_new(out, call->in, &shape));
    const size_t row = shape_span(&shape, axis, shape.rank);
    size_t offset = 0;
    for (size_t k = 0; k < call->operand_count; k++) {
        const tensor *part = call->operands[k];
        const size_t length = shape_span(&part->shape, axis, shape.rank);
        for (size_t i = 0; i * length < part->count; i++) {
            memcpy(out->values + i * row + offset, part->values + i * length,
                   length * sizeof *part->values);
        }
        offset += length;
    }
    return SMALTO_OK;
}
