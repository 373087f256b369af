/* Operators that make constants, or that Smalto applies only to constants. */
#include <math.h>
#include <string.h>

#include "policy/onnx/operators.h"

static smalto_status constants_only(const onnx_call *call)
{
    return FAIL_INPUT(call->error, "Smalto supports this operator only on finite constants. Move "
                                   "this step out of the network and into the model file");
}

smalto_status onnx_constant(const onnx_call *call)
{
    const onnx_attribute *value = call->node->n_attribute == 1 ? call->node->attribute[0] : NULL;
    const char *name = value != NULL ? value->name : "";
    if (strcmp(name, "value") == 0 && value->t != NULL) {
        return onnx_read_tensor(call->results, call->in, value->t);
    }
    if (strcmp(name, "sparse_value") == 0 && value->sparse_tensor != NULL) {
        return onnx_read_sparse(call->results, call->in, value->sparse_tensor);
    }
    const bool reals = strcmp(name, "value_floats") == 0 || strcmp(name, "value_float") == 0;
    if (!reals && strcmp(name, "value_ints") != 0 && strcmp(name, "value_int") != 0) {
        return FAIL_INPUT(call->error, "its value is not a dense tensor of numbers. Export the "
                                       "network with dense weights");
    }
    const bool list = name[strlen(name) - 1] == 's';
    int64_t count = (int64_t)(reals ? value->n_floats : value->n_ints);
    float real = value->f;
    int64_t whole = value->i;
    onnx_tensor stored = SMALTO_ONNX__TENSOR__INIT;
    stored.dims = &count;
    stored.n_dims = list ? 1 : 0;
    stored.data_type = reals ? TYPE_FLOAT32 : TYPE_INT64;
    stored.float_data = list ? value->floats : &real;
    stored.int64_data = list ? value->ints : &whole;
    stored.n_float_data = stored.n_int64_data = list ? (size_t)count : 1;
    return onnx_read_tensor(call->results, call->in, &stored);
}

smalto_status onnx_constant_of_shape(const onnx_call *call)
{
    const onnx_attribute *given = call_attribute(call, "value");
    tensor value = {.count = 1, .values = &(linear){.count = 0}, .type = TYPE_FLOAT32};
    if (given != NULL && given->t != NULL) {
        TRY(onnx_read_tensor(&value, call->in, given->t));
    }
    if (value.count != 1) {
        return call_misfit(call);
    }
    integer_list dims;
    tensor_shape shape;
    TRY(call_integers(&dims, call, "shape", 0));
    TRY(shape_from(&shape, dims.items, dims.count, call->error));
    TRY(tensor_new(call->results, call->in, &shape));
    call->results->type = value.type;
    for (size_t i = 0; i < call->results->count; i++) {
        call->results->values[i] = value.values[0];
    }
    return SMALTO_OK;
}

smalto_status onnx_shape(const onnx_call *call)
{
    const tensor_shape *shape = &call->operands[0]->shape;
    const int64_t rank = (int64_t)shape->rank;
    const int64_t start = onnx_clamp_index(call_integer(call, "start", 0), rank, 0, rank);
    const int64_t end = onnx_clamp_index(call_integer(call, "end", rank), rank, start, rank);
    TRY(tensor_new(call->results, call->in, &(tensor_shape){1, {(size_t)(end - start)}}));
    call->results->type = TYPE_INT64;
    for (int64_t i = start; i < end; i++) {
        call->results->values[i - start].constant = interval_point((double)shape->dims[i]);
    }
    return SMALTO_OK;
}

/* Makes a result with the shape of all the operands, broadcast. */
static smalto_status new_result(const onnx_call *call, onnx_type type)
{
    tensor_shape shape;
    TRY(call_broadcast(&shape, call));
    TRY(tensor_new(call->results, call->in, &shape));
    call->results->type = type;
    return SMALTO_OK;
}

static smalto_status number_at(double *number, const onnx_call *call, size_t operand, size_t index)
{
    const tensor *x = call->operands[operand];
    const size_t source = shape_source(&x->shape, &call->results->shape, index);
    return x->values[source].count > 0 ? constants_only(call)
                                       : tensor_number(number, x, source, call->error);
}

smalto_status onnx_equal(const onnx_call *call)
{
    TRY(new_result(call, TYPE_BOOL));
    for (size_t i = 0; i < call->results->count; i++) {
        double a = 0.0;
        double b = 0.0;
        TRY(number_at(&a, call, 0, i));
        TRY(number_at(&b, call, 1, i));
        call->results->values[i].constant = interval_point(a == b);
    }
    return SMALTO_OK;
}

smalto_status onnx_where(const onnx_call *call)
{
    tensor *out = call->results;
    TRY(new_result(call, call->operands[1]->type));
    for (size_t i = 0; i < out->count; i++) {
        double condition = 0.0;
        TRY(number_at(&condition, call, 0, i));
        out->values[i] = *tensor_broadcast_at(call->operands[condition != 0.0 ? 1 : 2], out, i);
    }
    return SMALTO_OK;
}

static bool is_finite_constant(const linear *x)
{
    return x->count == 0 && isfinite(x->constant.lo) && isfinite(x->constant.hi);
}

smalto_status onnx_pow(const onnx_call *call)
{
    network_builder *builder = &call->in->builder;
    tensor *out = call->results;
    TRY(new_result(call, call->operands[0]->type));
    for (size_t i = 0; i < out->count; i++) {
        const linear *base = tensor_broadcast_at(call->operands[0], out, i);
        const linear *power = tensor_broadcast_at(call->operands[1], out, i);
        interval real;
        if (!is_finite_constant(base) || !is_finite_constant(power) ||
            interval_pow(&real, base->constant, power->constant) != DEFINED_EVERYWHERE) {
            return constants_only(call);
        }
        /* The power may have another type, and be converted. */
        linear exponent = *power;
        TRY(builder_round(&exponent, builder));
        interval computed;
        if (interval_pow(&computed, roundoff_operand(base, builder->format),
                         roundoff_values(&exponent)) != DEFINED_EVERYWHERE) {
            computed = interval_whole();
        }
        TRY(builder_constant(&out->values[i], builder, real, computed, FORMAT_FUNCTION_UNITS));
    }
    return SMALTO_OK;
}

static definedness apply_function(interval *out, const char *name, interval x)
{
    if (strcmp(name, "Exp") == 0) {
        *out = interval_exp(x);
        return DEFINED_EVERYWHERE;
    }
    if (strcmp(name, "Reciprocal") == 0) {
        return interval_quotient(out, interval_point(1.0), x);
    }
    return strcmp(name, "Sqrt") == 0 ? interval_sqrt(out, x) : interval_log(out, x);
}

smalto_status onnx_fold_function(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    if (tensor_has_ending(x)) {
        return onnx_continue_ending(call);
    }
    network_builder *builder = &call->in->builder;
    const char *name = call->node->op_type;
    TRY(tensor_new(call->results, call->in, &x->shape));
    for (size_t i = 0; i < x->count; i++) {
        interval real;
        if (!is_finite_constant(&x->values[i]) ||
            apply_function(&real, name, x->values[i].constant) != DEFINED_EVERYWHERE) {
            return constants_only(call);
        }
        interval computed;
        if (apply_function(&computed, name, roundoff_operand(&x->values[i], builder->format)) !=
            DEFINED_EVERYWHERE) {
            computed = interval_whole();
        }
        TRY(builder_constant(&call->results->values[i], builder, real, computed,
                             FORMAT_FUNCTION_UNITS));
    }
    return SMALTO_OK;
}
