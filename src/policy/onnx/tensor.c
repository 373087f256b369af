/* Shapes, and tensors of symbolic values. */
#include <math.h>

#include "policy/onnx/import.h"

size_t shape_span(const tensor_shape *shape, size_t from, size_t to)
{
    size_t count = 1;
    for (size_t i = from; i < to; i++) {
        count *= shape->dims[i];
    }
    return count;
}

size_t shape_count(const tensor_shape *shape)
{
    /* An empty axis must not hide others that are too long to loop over. */
    size_t room = TENSOR_MAX_COUNT;
    for (size_t i = 0; i < shape->rank; i++) {
        room /= shape->dims[i] > 0 ? shape->dims[i] : 1;
    }
    return room > 0 ? shape_span(shape, 0, shape->rank) : TENSOR_MAX_COUNT + 1;
}

static smalto_status too_large(smalto_error *error)
{
    return FAIL_INPUT(error,
                      "a tensor is too large: the limits are %d axes and %d values. Distil the "
                      "network into a smaller one",
                      TENSOR_MAX_RANK, TENSOR_MAX_COUNT);
}

smalto_status shape_from(tensor_shape *shape, const int64_t *dims, size_t rank, smalto_error *error)
{
    if (rank > TENSOR_MAX_RANK) {
        return too_large(error);
    }
    shape->rank = rank;
    for (size_t i = 0; i < rank; i++) {
        if (dims[i] < 0) {
            return FAIL_INPUT(error, "a tensor has a negative size. Export the network again");
        }
        shape->dims[i] = (size_t)dims[i];
    }
    return shape_count(shape) <= TENSOR_MAX_COUNT ? SMALTO_OK : too_large(error);
}

/* The size of an axis counted from the end, where 1 is the last. */
static size_t size_from_end(const tensor_shape *shape, size_t back)
{
    return back <= shape->rank ? shape->dims[shape->rank - back] : 1;
}

smalto_status shape_broadcast(tensor_shape *shape, const tensor_shape *other, smalto_error *error)
{
    tensor_shape both = {.rank = shape->rank > other->rank ? shape->rank : other->rank};
    for (size_t back = 1; back <= both.rank; back++) {
        const size_t a = size_from_end(shape, back);
        const size_t b = size_from_end(other, back);
        if (a != b && a != 1 && b != 1) {
            return FAIL_INPUT(error,
                              "axes of the sizes %zu and %zu cannot be broadcast. Export the "
                              "network with an example input of the right shape",
                              a, b);
        }
        both.dims[both.rank - back] = a == 1 ? b : a;
    }
    *shape = both;
    return SMALTO_OK;
}

smalto_status shape_axis(size_t *axis, int64_t given, size_t rank, smalto_error *error)
{
    if (given < -(int64_t)rank || given >= (int64_t)rank) {
        return FAIL_INPUT(error, "there is no axis %lld among %zu. Export the network again",
                          (long long)given, rank);
    }
    *axis = (size_t)(given < 0 ? given + (int64_t)rank : given);
    return SMALTO_OK;
}

size_t shape_source(const tensor_shape *from, const tensor_shape *to, size_t index)
{
    size_t source = 0;
    size_t stride = 1;
    for (size_t back = 1; back <= from->rank; back++) {
        const size_t size = size_from_end(from, back);
        source += size > 1 ? index % size * stride : 0;
        stride *= size;
        index /= size_from_end(to, back);
    }
    return source;
}

smalto_status tensor_new(tensor *out, importer *in, const tensor_shape *shape)
{
    *out = (tensor){.shape = *shape, .count = shape_count(shape)};
    if (out->count > TENSOR_MAX_COUNT) {
        return too_large(in->error);
    }
    return builder_values(&out->values, &in->builder, out->count);
}

const linear *tensor_broadcast_at(const tensor *x, const tensor *out, size_t index)
{
    return &x->values[shape_source(&x->shape, &out->shape, index)];
}

bool tensor_has_ending(const tensor *x)
{
    return x->ending.score_count > 0;
}

bool tensor_is_constant(const tensor *x)
{
    for (size_t i = 0; i < x->count; i++) {
        if (x->values[i].count > 0) {
            return false;
        }
    }
    return !tensor_has_ending(x);
}

smalto_status tensor_number(double *number, const tensor *x, size_t index, smalto_error *error)
{
    if (index >= x->count || tensor_has_ending(x) || !linear_is_exact(&x->values[index])) {
        return FAIL_INPUT(error,
                          "a shape, an index, a slope or a condition depends on the input or is "
                          "not known exactly. Export the network with it as a stored constant");
    }
    *number = x->values[index].constant.lo;
    return SMALTO_OK;
}

smalto_status tensor_integer(int64_t *number, const tensor *x, size_t index, smalto_error *error)
{
    /* Exporters write the largest integer for "to the end", and no double holds that exactly. */
    double real = 0.0;
    if (index < x->count && x->values[index].count == 0 &&
        fabs(x->values[index].constant.lo) > 0x1p52) {
        real = x->values[index].constant.lo;
    } else {
        TRY(tensor_number(&real, x, index, error));
    }
    *number = (int64_t)fmax(fmin(real, 0x1p62), -0x1p62);
    return SMALTO_OK;
}
