/* Operators that are linear in each element. */
#include <math.h>

#include "policy/onnx/operators.h"

static const interval ONE = {1.0, 1.0};

/* The second operand. Before operator set 7, "axis" says where it lines up with the first. */
static tensor aligned_operand(const onnx_call *call)
{
    tensor b = *call->operands[1];
    const size_t rank = call->operands[0]->shape.rank;
    const int64_t axis = call_integer(call, "axis", -1);
    while (axis >= 0 && b.shape.rank + (size_t)axis < rank) {
        b.shape.dims[b.shape.rank++] = 1;
    }
    return b;
}

static smalto_status new_broadcast(tensor *out, const onnx_call *call, const tensor *a,
                                   const tensor *b)
{
    tensor_shape shape = a->shape;
    TRY(shape_broadcast(&shape, &b->shape, call->error));
    TRY(tensor_new(out, call->in, &shape));
    out->integer = a->integer && b->integer;
    return SMALTO_OK;
}

smalto_status onnx_add_scaled(tensor *out, const onnx_call *call, const tensor *a, const tensor *b,
                              double sign)
{
    network_builder *builder = &call->in->builder;
    tensor sum;
    TRY(new_broadcast(&sum, call, a, b));
    for (size_t i = 0; i < sum.count; i++) {
        builder_add(builder, tensor_broadcast_at(a, &sum, i), ONE);
        builder_add(builder, tensor_broadcast_at(b, &sum, i), interval_point(sign));
        TRY(builder_sum(&sum.values[i], builder));
    }
    *out = sum;
    return SMALTO_OK;
}

smalto_status onnx_add(const onnx_call *call)
{
    call->results[0] = *call->operands[0];
    for (size_t i = 1; i < call->operand_count; i++) {
        const tensor b = i == 1 ? aligned_operand(call) : *call->operands[i];
        TRY(onnx_add_scaled(call->results, call, call->results, &b, 1.0));
    }
    return SMALTO_OK;
}

smalto_status onnx_sub(const onnx_call *call)
{
    if (tensor_has_ending(call->operands[0]) || tensor_has_ending(call->operands[1])) {
        return onnx_continue_ending(call);
    }
    const tensor b = aligned_operand(call);
    return onnx_add_scaled(call->results, call, call->operands[0], &b, -1.0);
}

smalto_status onnx_neg(const onnx_call *call)
{
    const tensor zero = {.count = 1, .values = &(linear){.count = 0}, .integer = true};
    return onnx_add_scaled(call->results, call, &zero, call->operands[0], -1.0);
}

smalto_status onnx_add_product(const onnx_call *call, const linear *a, const linear *b,
                               double factor)
{
    if (a->count > 0 && b->count > 0) {
        return FAIL_INPUT(call->error, "both factors depend on the input. Smalto multiplies only "
                                       "by constants: move the product into the model file");
    }
    const interval weight = (b->count == 0 ? b : a)->constant;
    const bool plain = factor == 1.0 || !isfinite(weight.lo);
    builder_add(&call->in->builder, b->count == 0 ? a : b,
                plain ? weight : interval_scale(weight, factor));
    return SMALTO_OK;
}

smalto_status onnx_mul(const onnx_call *call)
{
    const tensor *a = call->operands[0];
    const tensor b = aligned_operand(call);
    tensor *out = call->results;
    TRY(new_broadcast(out, call, a, &b));
    for (size_t i = 0; i < out->count; i++) {
        TRY(onnx_add_product(call, tensor_broadcast_at(a, out, i), tensor_broadcast_at(&b, out, i),
                             1.0));
        TRY(builder_sum(&out->values[i], &call->in->builder));
    }
    return SMALTO_OK;
}

smalto_status onnx_div(const onnx_call *call)
{
    const tensor *a = call->operands[0];
    const tensor b = aligned_operand(call);
    tensor *out = call->results;
    TRY(new_broadcast(out, call, a, &b));
    for (size_t i = 0; i < out->count; i++) {
        const linear *divisor = tensor_broadcast_at(&b, out, i);
        if (divisor->count > 0 || interval_contains(divisor->constant, 0.0) ||
            !isfinite(divisor->constant.lo)) {
            return FAIL_INPUT(call->error, "a divisor is 0, is infinite or depends on the input. "
                                           "Smalto divides only by other constants: move the "
                                           "division into the model file");
        }
        if (out->integer) {
            int64_t whole = 0;
            TRY(tensor_integer(&whole, a, shape_source(&a->shape, &out->shape, i), call->error));
            out->values[i].constant = interval_point(trunc((double)whole / divisor->constant.lo));
        } else {
            builder_add(&call->in->builder, tensor_broadcast_at(a, out, i),
                        interval_div(ONE, divisor->constant));
            TRY(builder_sum(&out->values[i], &call->in->builder));
        }
    }
    return SMALTO_OK;
}

/* Sets *out to (x - mean) * scale + shift. */
static smalto_status normalise(linear *out, network_builder *builder, const linear *x,
                               const linear *mean, interval scale, const linear *shift)
{
    builder_add(builder, x, scale);
    builder_add(builder, mean, interval_neg(scale));
    builder_add(builder, shift, ONE);
    return builder_sum(out, builder);
}

smalto_status onnx_batch_normalization(const onnx_call *call)
{
    const tensor *const *operands = call->operands;
    const tensor *x = operands[0];
    const double epsilon = call_real(call, "epsilon", 1e-5F);
    if (call_integer(call, "training_mode", 0) != 0 || call->node->n_output > 1) {
        return onnx_in_training(call);
    }
    for (size_t i = 1; i < 5; i++) {
        if (x->shape.rank < 2 || operands[i]->count != x->shape.dims[1]) {
            return call_misfit(call);
        }
    }
    TRY(tensor_new(call->results, call->in, &x->shape));
    for (size_t i = 0; i < x->count; i++) {
        const size_t channel = i / shape_span(&x->shape, 2, x->shape.rank) % x->shape.dims[1];
        double gain = 0.0;
        double variance = 0.0;
        TRY(tensor_number(&gain, operands[1], channel, call->error));
        TRY(tensor_number(&variance, operands[4], channel, call->error));
        /* The builder refuses the scale if it stays unbounded. */
        interval scale = interval_whole();
        if (isfinite(gain + variance + epsilon) && variance + epsilon > 0.0) {
            interval root;
            (void)interval_sqrt(&root,
                                interval_add(interval_point(variance), interval_point(epsilon)));
            scale = interval_div(interval_point(gain), root);
        }
        TRY(normalise(&call->results->values[i], &call->in->builder, &x->values[i],
                      &operands[3]->values[channel], scale, &operands[2]->values[channel]));
    }
    return SMALTO_OK;
}

smalto_status onnx_scaler(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    const onnx_attribute *offsets = call_attribute(call, "offset");
    const onnx_attribute *scales = call_attribute(call, "scale");
    if (offsets == NULL || scales == NULL || offsets->n_floats != scales->n_floats ||
        (scales->n_floats != 1 && scales->n_floats != x->count)) {
        return call_misfit(call);
    }
    TRY(tensor_new(call->results, call->in, &x->shape));
    for (size_t i = 0; i < x->count; i++) {
        const size_t at = i % scales->n_floats;
        const linear mean = linear_constant(interval_point(offsets->floats[at]));
        TRY(normalise(&call->results->values[i], &call->in->builder, &x->values[i], &mean,
                      interval_point(scales->floats[at]), &(linear){.count = 0}));
    }
    return SMALTO_OK;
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

/* The element `inner` of those that are summed into the element `outer` of the shape `kept`. */
static size_t reduced_source(const tensor_shape *whole, const tensor_shape *kept, size_t outer,
                             size_t inner)
{
    size_t source = 0;
    size_t stride = 1;
    for (size_t i = whole->rank; i-- > 0; stride *= whole->dims[i]) {
        size_t *index = kept->dims[i] == 1 ? &inner : &outer;
        source += *index % whole->dims[i] * stride;
        *index /= whole->dims[i];
    }
    return source;
}

static smalto_status reduce(const onnx_call *call, bool mean)
{
    const tensor *x = call->operands[0];
    tensor *out = call->results;
    tensor_shape shape;
    tensor_shape kept;
    TRY(onnx_reduced_shape(&shape, &kept, call));
    if (x->count == 0 || (mean && x->integer)) {
        return call_misfit(call);
    }
    TRY(tensor_new(out, call->in, &shape));
    out->integer = x->integer;
    const size_t group = x->count / out->count;
    const interval weight = mean ? interval_div(ONE, interval_point((double)group)) : ONE;
    for (size_t i = 0; i < out->count; i++) {
        for (size_t k = 0; k < group; k++) {
            builder_add(&call->in->builder, &x->values[reduced_source(&x->shape, &kept, i, k)],
                        weight);
        }
        TRY(builder_sum(&out->values[i], &call->in->builder));
    }
    return SMALTO_OK;
}

smalto_status onnx_reduce_sum(const onnx_call *call)
{
    return reduce(call, false);
}

smalto_status onnx_reduce_mean(const onnx_call *call)
{
    return reduce(call, true);
}
