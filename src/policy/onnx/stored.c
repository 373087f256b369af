/* The numbers of a tensor, as the file stores them. */
#include <math.h>
#include <string.h>

#include "policy/onnx/import.h"

static double from_float16(uint16_t bits)
{
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = ldexp(fraction, -24);
    if (exponent == 31) {
        size = fraction == 0 ? INFINITY : NAN;
    } else if (exponent > 0) {
        size = ldexp(1024 + fraction, exponent - 25);
    }
    return bits >> 15 ? -size : size;
}

static double from_float32(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static interval from_integer(int64_t whole)
{
    const double value = (double)whole;
    return fabs(value) < 0x1p53 ? interval_point(value)
                                : (interval){step_down(value), step_up(value)};
}

static interval from_bits(uint64_t bits, int32_t type)
{
    switch (type) {
    case TYPE_FLOAT16:
        return interval_point(from_float16((uint16_t)bits));
    case TYPE_BFLOAT16:
        return interval_point(from_float32((uint32_t)bits << 16));
    case TYPE_FLOAT32:
        return interval_point(from_float32((uint32_t)bits));
    case TYPE_FLOAT64:
        return interval_point(double_from_bits(bits));
    case TYPE_INT8:
        return interval_point((int8_t)bits);
    case TYPE_INT32:
        return interval_point((int32_t)bits);
    case TYPE_INT64:
        return from_integer((int64_t)bits);
    case TYPE_BOOL:
        return interval_point(bits != 0);
    default:
        return interval_point((uint8_t)bits);
    }
}

static uint64_t little_endian(const uint8_t *bytes, size_t size)
{
    uint64_t bits = 0;
    while (size-- > 0) {
        bits = bits << 8 | bytes[size];
    }
    return bits;
}

static size_t listed_count(const onnx_tensor *stored)
{
    switch (stored->data_type) {
    case TYPE_FLOAT32:
        return stored->n_float_data;
    case TYPE_FLOAT64:
        return stored->n_double_data;
    case TYPE_INT64:
        return stored->n_int64_data;
    default:
        return stored->n_int32_data;
    }
}

static interval listed_value(const onnx_tensor *stored, size_t index)
{
    switch (stored->data_type) {
    case TYPE_FLOAT32:
        return interval_point(stored->float_data[index]);
    case TYPE_FLOAT64:
        return interval_point(stored->double_data[index]);
    case TYPE_INT64:
        return from_integer(stored->int64_data[index]);
    default:
        return from_bits((uint32_t)stored->int32_data[index], stored->data_type);
    }
}

static smalto_status read_values(tensor *out, importer *in, const onnx_tensor *stored)
{
    TRY(type_require(stored->data_type, in->error));
    const size_t width = type_describe(stored->data_type)->size;
    tensor_shape shape;
    TRY(shape_from(&shape, stored->dims, stored->n_dims, in->error));
    const uint8_t *bytes = stored->raw_data.data;
    size_t size = stored->raw_data.len;
    if (stored->data_location != 0) {
        TRY(onnx_external_bytes(&bytes, &size, in, stored));
    }
    const size_t count = shape_count(&shape);
    if (size > 0 ? size != count * width : listed_count(stored) != count) {
        return FAIL_INPUT(in->error,
                          "its shape needs %zu values, but it holds %zu. Export or copy the "
                          "network again",
                          count, size > 0 ? size / width : listed_count(stored));
    }
    TRY(tensor_new(out, in, &shape));
    out->type = stored->data_type;
    for (size_t i = 0; i < count; i++) {
        out->values[i].constant =
            size > 0 ? from_bits(little_endian(bytes + i * width, width), stored->data_type)
                     : listed_value(stored, i);
        if (isnan(out->values[i].constant.lo)) {
            return FAIL_INPUT(in->error, "it holds NaN. Check that training did not diverge, and "
                                         "export again");
        }
    }
    return SMALTO_OK;
}

smalto_status onnx_read_tensor(tensor *out, importer *in, const onnx_tensor *stored)
{
    const smalto_status status = read_values(out, in, stored);
    if (status == SMALTO_ERR_INPUT) {
        error_prefix(in->error, "tensor \"%.100s\": ", stored->name);
    }
    return status;
}
