/* Operators that are linear in each element. */
#include <math.h>

#include "policy/onnx/operators.h"

static const linear ONE = {.constant = {1.0, 1.0}};
static const linear MINUS_ONE = {.constant = {-1.0, -1.0}};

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
    return tensor_new(out, call->in, &shape);
}

smalto_status onnx_add_scaled(tensor *out, const onnx_call *call, const tensor *a, const tensor *b,
                              linear factor)
{
    network_builder *builder = &call->in->builder;
    tensor sum;
    TRY(new_broadcast(&sum, call, a, b));
    for (size_t i = 0; i < sum.count; i++) {
        builder_join(builder, tensor_broadcast_at(a, &sum, i), &ONE);
        builder_join(builder, tensor_broadcast_at(b, &sum, i), &factor);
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
        TRY(onnx_add_scaled(call->results, call, call->results, &b, ONE));
    }
    return SMALTO_OK;
}

smalto_status onnx_sub(const onnx_call *call)
{
    if (tensor_has_ending(call->operands[0]) || tensor_has_ending(call->operands[1])) {
        return onnx_continue_ending(call);
    }
    const tensor b = aligned_operand(call);
    return onnx_add_scaled(call->results, call, call->operands[0], &b, MINUS_ONE);
}

smalto_status onnx_neg(const onnx_call *call)
{
    const tensor zero = {.count = 1, .values = &(linear){.count = 0}};
    return onnx_add_scaled(call->results, call, &zero, call->operands[0], MINUS_ONE);
}

smalto_status onnx_add_product(const onnx_call *call, const linear *a, const linear *b)
{
    if (a->count > 0 && b->count > 0) {
        return FAIL_INPUT(call->error, "both factors depend on the input. Smalto multiplies only "
                                       "by constants: move the product into the model file, or if "
                                       "it is an activation such as SiLU, train with ReLU or tanh");
    }
    builder_add_product(&call->in->builder, b->count == 0 ? a : b, b->count == 0 ? b : a);
    return SMALTO_OK;
}

smalto_status onnx_coefficient(linear *out, const onnx_call *call, const char *name,
                               double otherwise)
{
    double value = 0.0;
    TRY(call_finite(&value, call, name, otherwise));
    *out = linear_constant(interval_point(value));
    return builder_round(out, &call->in->builder);
}

smalto_status onnx_mul(const onnx_call *call)
{
    const tensor *a = call->operands[0];
    const tensor b = aligned_operand(call);
    tensor *out = call->results;
    TRY(new_broadcast(out, call, a, &b));
    for (size_t i = 0; i < out->count; i++) {
        TRY(onnx_add_product(call, tensor_broadcast_at(a, out, i),
                             tensor_broadcast_at(&b, out, i)));
        TRY(builder_sum(&out->values[i], &call->in->builder));
    }
    return SMALTO_OK;
}

static smalto_status divide(linear *out, const onnx_call *call, const linear *x,
                            const linear *divisor)
{
    network_builder *builder = &call->in->builder;
    const interval a = x->constant;
    const interval b = divisor->constant;
    if (x->count > 0 || !isfinite(a.lo)) {
        linear factor;
        TRY(builder_reciprocal(&factor, builder, divisor));
        builder_add_product(builder, x, &factor);
        return builder_sum(out, builder);
    }
    if (type_is_integer(call->operands[0]->type)) {
        /* The remainder goes, towards 0. */
        *out = linear_constant(interval_div(interval_sub(a, interval_point(fmod(a.lo, b.lo))), b));
        return SMALTO_OK;
    }
    const interval computed = interval_div(roundoff_operand(x, builder->format),
                                           roundoff_operand(divisor, builder->format));
    /* Unless the quotient is exact, allow for a product with the reciprocal. */
    return builder_constant(out, builder, interval_div(a, b), computed,
                            type_holds(call->operands[0]->type, computed) ? 1.0 : 3.0);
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
        TRY(divide(&out->values[i], call, tensor_broadcast_at(a, out, i), divisor));
    }
    return SMALTO_OK;
}

/* Sets *out to (x - mean) * scale + shift. */
static smalto_status normalise(linear *out, network_builder *builder, const linear *x,
                               const linear *mean, const linear *scale, const linear *shift)
{
    linear opposite = *scale;
    opposite.constant = interval_neg(scale->constant);
    builder_add_product(builder, x, scale);
    builder_add_product(builder, mean, &opposite);
    builder_add_product(builder, shift, &ONE);
    return builder_sum(out, builder);
}

/* gain / sqrt(variance + epsilon), or the whole line if that may have no value. */
static interval scale_of(interval gain, interval variance, interval epsilon)
{
    const interval square = interval_add(variance, epsilon);
    if (!isfinite(gain.lo + gain.hi + square.lo + square.hi) || square.lo <= 0.0) {
        return interval_whole();
    }
    interval root;
    (void)interval_sqrt(&root, square);
    return interval_div(gain, root);
}

static smalto_status channel_scale(linear *scale, const onnx_call *call, size_t channel)
{
    network_builder *builder = &call->in->builder;
    const float_format *format = builder->format;
    linear gain = call->operands[1]->values[channel];
    linear variance = call->operands[4]->values[channel];
    linear epsilon;
    TRY(onnx_coefficient(&epsilon, call, "epsilon", 1e-5F));
    if (gain.count > 0 || variance.count > 0) {
        return FAIL_INPUT(call->error, "its scale or its variance depends on the input. Export the "
                                       "network in evaluation mode");
    }
    if (!isfinite(gain.constant.lo + variance.constant.lo)) {
        return builder_not_finite(builder);
    }
    /* They may have other types than the input, and be converted. */
    TRY(builder_round(&gain, builder));
    TRY(builder_round(&variance, builder));
    const interval computed =
        scale_of(roundoff_operand(&gain, format), roundoff_operand(&variance, format),
                 roundoff_operand(&epsilon, format));
    return builder_constant(scale, builder,
                            scale_of(gain.constant, variance.constant, epsilon.constant), computed,
                            FORMAT_FUNCTION_UNITS + 4.0);
}

smalto_status onnx_batch_normalization(const onnx_call *call)
{
    network_builder *builder = &call->in->builder;
    const tensor *const *operands = call->operands;
    const tensor *x = operands[0];
    TRY(onnx_refuse_training(call, call_integer(call, "training_mode", 0) != 0 ||
                                       call->node->n_output > 1));
    for (size_t i = 1; i < 5; i++) {
        if (x->shape.rank < 2 || operands[i]->count != x->shape.dims[1]) {
            return call_misfit(call);
        }
        /* A runtime may compute in the coarsest of the operands' types. */
        const float_format *format = type_describe(operands[i]->type)->format;
        if (format != NULL && format->unit > builder->format->unit) {
            builder->format = format;
        }
    }
    TRY(tensor_new(call->results, call->in, &x->shape));
    const size_t area = shape_span(&x->shape, 2, x->shape.rank);
    linear scale = {.count = 0};
    for (size_t i = 0; i < x->count; i++) {
        const size_t channel = i / area % x->shape.dims[1];
        linear mean = operands[3]->values[channel];
        linear shift = operands[2]->values[channel];
        TRY(i % area == 0 ? channel_scale(&scale, call, channel) : SMALTO_OK);
        TRY(builder_round(&mean, builder));
        TRY(builder_round(&shift, builder));
        TRY(normalise(&call->results->values[i], builder, &x->values[i], &mean, &scale, &shift));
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
    /* Whatever the operand's type, the result is a float32, and the steps may be too. */
    network_builder *builder = &call->in->builder;
    builder->format = &FORMAT_FLOAT32;
    TRY(tensor_new(call->results, call->in, &x->shape));
    call->results->type = TYPE_FLOAT32;
    for (size_t i = 0; i < x->count; i++) {
        const size_t at = i % scales->n_floats;
        const linear mean = linear_constant(interval_point(offsets->floats[at]));
        const linear scale = linear_constant(interval_point(scales->floats[at]));
        linear value = x->values[i];
        TRY(x->type != TYPE_FLOAT32 ? builder_round(&value, builder) : SMALTO_OK);
        TRY(normalise(&call->results->values[i], builder, &value, &mean, &scale,
                      &(linear){.count = 0}));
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
    if (x->count == 0) {
        return call_misfit(call);
    }
    TRY(tensor_new(out, call->in, &shape));
    network_builder *builder = &call->in->builder;
    const size_t group = x->count / out->count;
    linear divisor = linear_constant(interval_point(mean ? (double)group : 1.0));
    linear weight;
    TRY(builder_round(&divisor, builder));
    TRY(builder_reciprocal(&weight, builder, &divisor));
    for (size_t i = 0; i < out->count; i++) {
        for (size_t k = 0; k < group; k++) {
            builder_add_product(builder, &x->values[reduced_source(&x->shape, &kept, i, k)], &ONE);
        }
        TRY(builder_sum(&out->values[i], builder));
        if (mean) {
            builder_add_product(builder, &out->values[i], &weight);
            TRY(builder_sum(&out->values[i], builder));
        }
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
