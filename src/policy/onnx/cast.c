/* Cast, between any two of the supported types. */
#include <math.h>

#include "policy/onnx/operators.h"

/* Whether every value of the type `from` is one of the type `to`. */
static bool is_widening(onnx_type from, onnx_type to)
{
    const type_facts *narrow = type_describe(from);
    const type_facts *wide = type_describe(to);
    if (wide->format == NULL) {
        return narrow->format == NULL && interval_covers(wide->wholes, narrow->wholes);
    }
    return narrow->format != NULL ? format_includes(wide->format, narrow->format)
                                  : interval_magnitude(narrow->wholes) * wide->format->unit <= 1.0;
}

static smalto_status refuse_input(const onnx_call *call, onnx_type type)
{
    return FAIL_INPUT(call->error,
                      "it turns a value that depends on the input into an integer of the type %s. "
                      "Move the rounding into the model file",
                      type_describe(type)->name);
}

static smalto_status cast_ending(const onnx_call *call, onnx_type type)
{
    tensor_ending *ending = &call->results->ending;
    if (ending->head != POLICY_HEAD_ARGMAX) {
        if (type_is_integer(type)) {
            return refuse_input(call, type);
        }
        if (ending->head == POLICY_HEAD_NONE) {
            return onnx_misplaced_ending(call);
        }
        head_add_step(&ending->rounding, call->in->builder.format, true);
        return SMALTO_OK;
    }
    for (size_t i = 0; i < ending->score_count; i++) {
        const interval label =
            ending->labels != NULL ? ending->labels[i].constant : interval_point((double)i);
        if (!type_holds(type, label)) {
            return FAIL_INPUT(call->error,
                              "the label %.17g is not a value of the type %s. Export the network "
                              "without this cast",
                              label.lo, type_describe(type)->name);
        }
    }
    return SMALTO_OK;
}

static interval to_whole(interval values, onnx_type type)
{
    if (type != TYPE_BOOL) {
        return (interval){trunc(values.lo), trunc(values.hi)};
    }
    return (interval){!interval_contains(values, 0.0), interval_magnitude(values) != 0.0};
}

static smalto_status cast_to_integer(linear *x, const onnx_call *call, onnx_type type)
{
    if (x->count > 0) {
        return refuse_input(call, type);
    }
    const float_format *format = type_describe(call->operands[0]->type)->format;
    const interval whole = to_whole(roundoff_operand(x, format), type);
    if (!interval_is_point(whole)) {
        return FAIL_INPUT(call->error,
                          "the %s that it makes of about %.9g depends on how a runtime rounds. "
                          "Export the network with that number as a constant",
                          type_describe(type)->name, x->constant.lo);
    }
    *x = linear_constant(whole);
    return onnx_require_whole(call, x, type);
}

smalto_status onnx_cast(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    const onnx_type type = call_integer(call, "to", 0);
    tensor *out = call->results;
    TRY(type_require(x->type, call->error));
    TRY(type_require(type, call->error));
    call->in->builder.format = type_describe(type)->format;
    const bool widening = is_widening(x->type, type);
    if (widening || tensor_has_ending(x)) {
        *out = *x;
        out->type = type;
        return widening ? SMALTO_OK : cast_ending(call, type);
    }
    TRY(tensor_new(out, call->in, &x->shape));
    out->type = type;
    for (size_t i = 0; i < x->count; i++) {
        out->values[i] = x->values[i];
        TRY(type_is_integer(type) ? cast_to_integer(&out->values[i], call, type)
                                  : builder_round(&out->values[i], &call->in->builder));
    }
    return SMALTO_OK;
}
