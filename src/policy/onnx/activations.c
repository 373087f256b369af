/* Operators that become a layer of neurons. */
#include <math.h>
#include <string.h>

#include "policy/onnx/operators.h"

smalto_status onnx_make_layer(tensor *out, const onnx_call *call, const tensor *x,
                              const activation *functions, size_t step)
{
    tensor layer;
    TRY(tensor_new(&layer, call->in, &x->shape));
    memcpy(layer.values, x->values, x->count * sizeof *x->values);
    TRY(builder_layer(layer.values, &call->in->builder, x->count, functions, step));
    *out = layer;
    return SMALTO_OK;
}

static smalto_status activate(const onnx_call *call, activation_kind kind, double parameter)
{
    return onnx_make_layer(call->results, call, call->operands[0],
                           &(activation){.kind = kind, .low = parameter}, 0);
}

smalto_status onnx_relu(const onnx_call *call)
{
    return activate(call, ACTIVATION_RELU, 0.0);
}

smalto_status onnx_tanh(const onnx_call *call)
{
    return activate(call, ACTIVATION_TANH, 0.0);
}

smalto_status onnx_sigmoid(const onnx_call *call)
{
    return activate(call, ACTIVATION_SIGMOID, 0.0);
}

smalto_status onnx_abs(const onnx_call *call)
{
    return activate(call, ACTIVATION_LEAKY_RELU, -1.0);
}

smalto_status onnx_leaky_relu(const onnx_call *call)
{
    double alpha = 0.0;
    TRY(call_finite(&alpha, call, "alpha", 0.01F));
    return activate(call, ACTIVATION_LEAKY_RELU, alpha);
}

smalto_status onnx_elu(const onnx_call *call)
{
    double alpha = 0.0;
    TRY(call_finite(&alpha, call, "alpha", 1.0));
    return activate(call, ACTIVATION_ELU, alpha);
}

/* One function for each element of `x`, with `parameters` broadcast into each one's `low`. */
static smalto_status spread_parameters(activation **functions, const onnx_call *call,
                                       const tensor *x, const tensor *parameters)
{
    tensor_shape shape = x->shape;
    TRY(shape_broadcast(&shape, &parameters->shape, call->error));
    if (shape_count(&shape) != x->count) {
        return call_misfit(call);
    }
    void *memory = NULL;
    TRY(builder_take(&memory, &call->in->builder, x->count + 1, sizeof(activation)));
    *functions = memory;
    for (size_t i = 0; i < x->count; i++) {
        TRY(tensor_number(&(*functions)[i].low, parameters,
                          shape_source(&parameters->shape, &shape, i), call->error));
    }
    return SMALTO_OK;
}

smalto_status onnx_prelu(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    const tensor *slopes = call->operands[1];
    if (call->in->opset < 7 && slopes->count > 1 && slopes->shape.rank == 1 && x->shape.rank > 2) {
        return FAIL_INPUT(call->error, "before operator set 7, the axis of its slopes is not "
                                       "defined. Export the network with a later set");
    }
    activation *functions = NULL;
    TRY(spread_parameters(&functions, call, x, slopes));
    for (size_t i = 0; i < x->count; i++) {
        functions[i].kind = ACTIVATION_LEAKY_RELU;
        if (!isfinite(functions[i].low)) {
            return builder_not_finite(&call->in->builder);
        }
    }
    return onnx_make_layer(call->results, call, x, functions, 1);
}

static interval clipped(activation function, interval x)
{
    return (interval){activation_at(function, x.lo), activation_at(function, x.hi)};
}

/* Sets the result to `x`, clipped by functions[i * step]. Constants stay constants. */
static smalto_status clip(const onnx_call *call, const tensor *x, const activation *functions,
                          size_t step)
{
    for (size_t i = 0; i < x->count; i++) {
        if (!(functions[i * step].low < INFINITY && functions[i * step].high > -INFINITY)) {
            return builder_not_finite(&call->in->builder);
        }
    }
    if (!tensor_is_constant(x)) {
        return onnx_make_layer(call->results, call, x, functions, step);
    }
    tensor out;
    TRY(tensor_new(&out, call->in, &x->shape));
    for (size_t i = 0; i < x->count; i++) {
        const activation function = functions[i * step];
        const interval real = clipped(function, x->values[i].constant);
        TRY(builder_constant(&out.values[i], &call->in->builder, real,
                             clipped(function, roundoff_values(&x->values[i])), 1.0));
    }
    call->results[0] = out;
    return SMALTO_OK;
}

static bool is_exact_limit(const tensor *limit, const tensor *x)
{
    bool exact = limit->shape.rank <= x->shape.rank;
    for (size_t back = 1; exact && back <= limit->shape.rank; back++) {
        const size_t size = limit->shape.dims[limit->shape.rank - back];
        exact = size == 1 || size == x->shape.dims[x->shape.rank - back];
    }
    for (size_t i = 0; exact && i < limit->count; i++) {
        exact = linear_is_exact(&limit->values[i]);
    }
    return exact;
}

/* Sets the result to the greater of `a` and `b`, or with a `sign` of -1 to the lesser. */
static smalto_status extreme(const onnx_call *call, tensor a, tensor b, double sign)
{
    if (is_exact_limit(&b, &a) || is_exact_limit(&a, &b)) {
        const tensor *x = is_exact_limit(&b, &a) ? &a : &b;
        activation *functions = NULL;
        TRY(spread_parameters(&functions, call, x, x == &a ? &b : &a));
        for (size_t i = 0; i < x->count; i++) {
            const double limit = functions[i].low;
            functions[i] = (activation){ACTIVATION_CLIP, sign > 0.0 ? limit : -INFINITY,
                                        sign > 0.0 ? INFINITY : limit};
        }
        return clip(call, x, functions, 1);
    }
    /* max(a, b) = a + relu(b - a), and min(a, b) = a - relu(a - b). No runtime takes these steps,
     * so they do not round. */
    network_builder *builder = &call->in->builder;
    const float_format *format = builder->format;
    builder->format = NULL;
    tensor excess;
    TRY(onnx_add_scaled(&excess, call, sign > 0.0 ? &b : &a, sign > 0.0 ? &a : &b,
                        linear_constant(interval_point(-1.0))));
    TRY(onnx_make_layer(&excess, call, &excess, &(activation){.kind = ACTIVATION_RELU}, 0));
    TRY(onnx_add_scaled(call->results, call, &a, &excess, linear_constant(interval_point(sign))));
    builder->format = format;
    return SMALTO_OK;
}

static smalto_status extreme_of_all(const onnx_call *call, double sign)
{
    call->results[0] = *call->operands[0];
    for (size_t i = 1; i < call->operand_count; i++) {
        TRY(extreme(call, call->results[0], *call->operands[i], sign));
    }
    return SMALTO_OK;
}

smalto_status onnx_min(const onnx_call *call)
{
    return extreme_of_all(call, -1.0);
}

smalto_status onnx_max(const onnx_call *call)
{
    return extreme_of_all(call, 1.0);
}

smalto_status onnx_clip(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    const tensor *least = call_operand(call, 1);
    const tensor *most = call_operand(call, 2);
    if ((least != NULL && least->count != 1) || (most != NULL && most->count != 1)) {
        return call_misfit(call);
    }
    /* Where the limits cross, the upper one wins. */
    if ((least != NULL && !linear_is_exact(least->values)) ||
        (most != NULL && !linear_is_exact(most->values))) {
        call->results[0] = *x;
        TRY(least != NULL ? extreme(call, *x, *least, 1.0) : SMALTO_OK);
        return most != NULL ? extreme(call, call->results[0], *most, -1.0) : SMALTO_OK;
    }
    /* Operator set 6 has these defaults for every type; in the narrower ones they never bind. */
    const bool wide = call->in->opset >= 6 && call->in->opset < 11 && x->type == TYPE_FLOAT64;
    const double limit = wide ? FLT_MAX : INFINITY;
    const double low = least != NULL ? least->values->constant.lo : call_real(call, "min", -limit);
    const double high = most != NULL ? most->values->constant.lo : call_real(call, "max", limit);
    return clip(call, x, &(activation){ACTIVATION_CLIP, high < low ? high : low, high}, 0);
}
