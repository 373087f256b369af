/* What every node must satisfy: known attributes, and types in which Smalto can follow it. */
#include <string.h>

#include "policy/onnx/operators.h"

static bool lists(const char *words, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = words; *at != '\0'; at += strspn(at, " ")) {
        const size_t span = strcspn(at, " ");
        if (span == length && strncmp(at, word, length) == 0) {
            return true;
        }
        at += span;
    }
    return false;
}

smalto_status onnx_check_attributes(const onnx_call *call, const onnx_operator *type)
{
    for (size_t i = 0; i < call->node->n_attribute; i++) {
        const onnx_attribute *attribute = call->node->attribute[i];
        /* The first operator sets have this hint on memory, which changes no value. */
        if (!lists(type->attributes, attribute->name) &&
            strcmp(attribute->name, "consumed_inputs") != 0) {
            return FAIL_INPUT(call->error,
                              "its attribute \"%.100s\" is not supported. Export the network with "
                              "another operator set, such as 17",
                              attribute->name);
        }
    }
    return SMALTO_OK;
}

smalto_status onnx_require_whole(const onnx_call *call, const linear *x, onnx_type type)
{
    if (linear_is_exact(x) && type_holds(type, x->constant)) {
        return SMALTO_OK;
    }
    return FAIL_INPUT(call->error,
                      "a result overflows the type %s, or is not known to be a whole number. "
                      "Export the network with this step in float32, or folded into a constant",
                      type_describe(type)->name);
}

/* Integers are followed only as constants, and only while nothing overflows or is cut off. */
static smalto_status run_on_integers(const onnx_call *call, const onnx_operator *type)
{
    const onnx_type element = call->operands[0]->type;
    bool constant = type->takes == TAKES_NUMBERS;
    for (size_t i = 0; constant && i < call->operand_count; i++) {
        constant = call->operands[i] == NULL || tensor_is_constant(call->operands[i]);
    }
    if (!constant) {
        return FAIL_INPUT(call->error,
                          "it computes in %s%s, which is not supported. Cast to float32 first, or "
                          "move this step into the model file",
                          type_describe(element)->name,
                          type->takes == TAKES_NUMBERS ? " on a value that depends on the input"
                                                       : "");
    }
    TRY(type->run(call));
    for (size_t i = 0; i < call->results->count; i++) {
        TRY(onnx_require_whole(call, &call->results->values[i], element));
    }
    return SMALTO_OK;
}

smalto_status onnx_run_typed(const onnx_call *call, const onnx_operator *type)
{
    const tensor *first = call_operand(call, 0);
    const float_format *format =
        first != NULL && !call->shape_only ? type_describe(first->type)->format : NULL;
    call->in->builder.format = format;
    const bool integers = first != NULL && !call->shape_only && format == NULL;
    const smalto_status status =
        integers && type->takes != TAKES_ANY ? run_on_integers(call, type) : type->run(call);
    call->in->builder.format = NULL;
    for (size_t i = 0; first != NULL && i < call->node->n_output; i++) {
        if (call->results[i].type == 0) {
            call->results[i].type = first->type;
        }
    }
    return status;
}
