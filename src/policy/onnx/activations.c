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
    activation *functions = NULL;
    TRY(spread_parameters(&functions, call, x, call->operands[1]));
    for (size_t i = 0; i < x->count; i++) {
        functions[i].kind = ACTIVATION_LEAKY_RELU;
        if (!isfinite(functions[i].low)) {
            return builder_not_finite(&call->in->builder);
        }
    }
    return onnx_make_layer(call->results, call, x, functions, 1);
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
    out.integer = x->integer;
    for (size_t i = 0; i < x->count; i++) {
        const interval value = x->values[i].constant;
        out.values[i].constant = (interval){activation_at(functions[i * step], value.lo),
                                            activation_at(functions[i * step], value.hi)};
    }
    call->results[0] = out;
    return SMALTO_OK;
}

smalto_status onnx_clip(const onnx_call *call)
{
    activation function = {ACTIVATION_CLIP, call_real(call, "min", -INFINITY),
                           call_real(call, "max", INFINITY)};
    if (call_operand(call, 1) != NULL) {
        TRY(tensor_number(&function.low, call->operands[1], 0, call->error));
    }
    if (call_operand(call, 2) != NULL) {
        TRY(tensor_number(&function.high, call->operands[2], 0, call->error));
    }
    /* Where the limits cross, the upper one wins. */
    function.low = function.high < function.low ? function.high : function.low;
    return clip(call, call->operands[0], &function, 0);
}

static bool is_exact_limit(const tensor *limit, const tensor *x)
{
    bool exact = tensor_is_constant(limit) && (limit->count == 1 || limit->count == x->count) &&
                 limit->shape.rank <= x->shape.rank;
    for (size_t i = 0; exact && i < limit->count; i++) {
        exact = interval_is_point(limit->values[i].constant);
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
    /* max(a, b) = a + relu(b - a), and min(a, b) = a - relu(a - b). */
    tensor excess;
    TRY(onnx_add_scaled(&excess, call, sign > 0.0 ? &b : &a, sign > 0.0 ? &a : &b, -1.0));
    TRY(onnx_make_layer(&excess, call, &excess, &(activation){.kind = ACTIVATION_RELU}, 0));
    return onnx_add_scaled(call->results, call, &a, &excess, sign);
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
