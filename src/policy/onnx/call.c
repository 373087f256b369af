/* A node's operands and attributes. */
#include <stdio.h>
#include <string.h>

#include "policy/onnx/import.h"

const tensor *call_operand(const onnx_call *call, size_t index)
{
    return index < call->operand_count ? call->operands[index] : NULL;
}

const onnx_attribute *call_attribute(const onnx_call *call, const char *name)
{
    for (size_t i = 0; i < call->node->n_attribute; i++) {
        if (strcmp(call->node->attribute[i]->name, name) == 0) {
            return call->node->attribute[i];
        }
    }
    return NULL;
}

int64_t call_integer(const onnx_call *call, const char *name, int64_t otherwise)
{
    const onnx_attribute *attribute = call_attribute(call, name);
    return attribute != NULL ? attribute->i : otherwise;
}

double call_real(const onnx_call *call, const char *name, double otherwise)
{
    const onnx_attribute *attribute = call_attribute(call, name);
    return attribute != NULL ? (double)attribute->f : otherwise;
}

smalto_status call_finite(double *value, const onnx_call *call, const char *name, double otherwise)
{
    *value = call_real(call, name, otherwise);
    return isfinite(*value) ? SMALTO_OK : builder_not_finite(&call->in->builder);
}

const char *call_text(const onnx_call *call, const char *name, const char *otherwise)
{
    const onnx_attribute *attribute = call_attribute(call, name);
    return attribute != NULL ? attribute->s : otherwise;
}

smalto_status call_integers(integer_list *list, const onnx_call *call, const char *name,
                            size_t index)
{
    const onnx_attribute *attribute = call_attribute(call, name);
    const tensor *operand = call_operand(call, index);
    *list = (integer_list){0};
    if (attribute != NULL) {
        *list = (integer_list){attribute->ints, attribute->n_ints, true};
    } else if (operand != NULL) {
        void *memory = NULL;
        TRY(builder_take(&memory, &call->in->builder, operand->count + 1, sizeof(int64_t)));
        int64_t *items = memory;
        for (size_t i = 0; i < operand->count; i++) {
            TRY(tensor_integer(&items[i], operand, i, call->error));
        }
        *list = (integer_list){items, operand->count, true};
    }
    return SMALTO_OK;
}

smalto_status call_axes(bool marked[TENSOR_MAX_RANK], bool *given, const onnx_call *call,
                        size_t rank)
{
    integer_list axes;
    TRY(call_integers(&axes, call, "axes", 1));
    memset(marked, 0, TENSOR_MAX_RANK * sizeof *marked);
    for (size_t i = 0; i < axes.count; i++) {
        size_t axis = 0;
        TRY(shape_axis(&axis, axes.items[i], rank, call->error));
        if (marked[axis]) {
            return call_misfit(call);
        }
        marked[axis] = true;
    }
    *given = axes.count > 0;
    return SMALTO_OK;
}

smalto_status call_broadcast(tensor_shape *shape, const onnx_call *call)
{
    *shape = call->operands[0]->shape;
    for (size_t i = 1; i < call->operand_count; i++) {
        TRY(shape_broadcast(shape, &call->operands[i]->shape, call->error));
    }
    return SMALTO_OK;
}

void call_explain_misfit(const onnx_call *call)
{
    enum {
        MAX_SHOWN = 3
    };
    char text[MAX_SHOWN * (TENSOR_MAX_RANK * 24 + 4)] = "";
    char *end = text;
    for (size_t i = 0; i < MAX_SHOWN && call_operand(call, i) != NULL; i++) {
        const tensor_shape *shape = &call->operands[i]->shape;
        end += sprintf(end, " [");
        for (size_t k = 0; k < shape->rank; k++) {
            end += sprintf(end, "%s%zu", k > 0 ? "," : "", shape->dims[k]);
        }
        end += sprintf(end, "]");
    }
    error_set(call->error, SMALTO_ERR_INPUT,
              "its attributes and its operands' shapes%s do not fit together. Export the "
              "network with an example input of the right shape",
              text);
}
