#include "policy/onnx/types.h"

#include "base/array.h"

static const type_facts TYPES[] = {
    {.name = "unknown"},
    [TYPE_FLOAT32] = {"float32", 4, .format = &FORMAT_FLOAT32},
    [TYPE_UINT8] = {"uint8", 1, .wholes = {0, UINT8_MAX}},
    [TYPE_INT8] = {"int8", 1, .wholes = {INT8_MIN, INT8_MAX}},
    {.name = "uint16"},
    {.name = "int16"},
    [TYPE_INT32] = {"int32", 4, .wholes = {INT32_MIN, INT32_MAX}},
    [TYPE_INT64] = {"int64", 8, .wholes = {-0x1p63, 0x1.fffffffffffffp62}},
    [TYPE_STRING] = {.name = "string"},
    [TYPE_BOOL] = {"bool", 1, .wholes = {0, 1}},
    [TYPE_FLOAT16] = {"float16", 2, .format = &FORMAT_FLOAT16},
    [TYPE_FLOAT64] = {"float64", 8, .format = &FORMAT_FLOAT64},
    {.name = "uint32"},
    {.name = "uint64"},
    {.name = "complex64"},
    {.name = "complex128"},
    [TYPE_BFLOAT16] = {"bfloat16", 2, .format = &FORMAT_BFLOAT16},
    {.name = "float8e4m3fn"},
    {.name = "float8e4m3fnuz"},
    {.name = "float8e5m2"},
    {.name = "float8e5m2fnuz"},
    {.name = "uint4"},
    {.name = "int4"},
    {.name = "float4e2m1"},
    {.name = "float8e8m0"},
    {.name = "uint2"},
    {.name = "int2"},
};

const type_facts *type_describe(onnx_type type)
{
    return &TYPES[type > 0 && (uint64_t)type < COUNT_OF(TYPES) ? type : 0];
}

smalto_status type_require(onnx_type type, smalto_error *error)
{
    if (type_describe(type)->size > 0) {
        return SMALTO_OK;
    }
    return FAIL_INPUT(error, "the element type %s, number %lld, is not supported. %s",
                      type_describe(type)->name, (long long)type,
                      type == TYPE_STRING ? "Use numbers, or for a classifier name its "
                                            "probabilities with the controller's \"output\""
                                          : "Export the network in float32");
}

bool type_holds(onnx_type type, interval value)
{
    const type_facts *facts = type_describe(type);
    if (!interval_is_point(value)) {
        return false;
    }
    return facts->format != NULL
               ? format_holds(facts->format, value.lo)
               : value.lo == floor(value.lo) && interval_contains(facts->wholes, value.lo);
}
