/* The types of a tensor's elements. */
#ifndef SMALTO_POLICY_ONNX_TYPES_H
#define SMALTO_POLICY_ONNX_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "numeric/interval.h"
#include "policy/network/format.h"

/* The format's codes for those that are supported. A file may hold any other number. */
enum {
    TYPE_FLOAT32 = 1,
    TYPE_UINT8 = 2,
    TYPE_INT8 = 3,
    TYPE_INT32 = 6,
    TYPE_INT64 = 7,
    TYPE_STRING = 8, /* Only as the label of a classifier. */
    TYPE_BOOL = 9,
    TYPE_FLOAT16 = 10,
    TYPE_FLOAT64 = 11,
    TYPE_BFLOAT16 = 16
};

typedef int64_t onnx_type;

typedef struct {
    const char *name;
    size_t size;                /* In bytes; 0 if the type is not supported. */
    const float_format *format; /* NULL unless it is a floating-point type... */
    interval wholes;            /* ...and then these are its values. */
} type_facts;

/* For any code. */
const type_facts *type_describe(onnx_type type);

/* Input error, with the type's name, unless it is supported. */
smalto_status type_require(onnx_type type, smalto_error *error);

/* Whether `value` is one number, which the type holds exactly. */
bool type_holds(onnx_type type, interval value);

static inline bool type_is_integer(onnx_type type)
{
    return type_describe(type)->format == NULL;
}

#endif
