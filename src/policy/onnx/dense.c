/* Gemm, MatMul and Conv: sums of products, of which one factor is a constant. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "policy/onnx/operators.h"

/* The most multiplications that are spent on folding one linear layer into the next. */
enum {
    MAX_FOLDING = 1 << 18
};

typedef struct {
    const linear *values;
    size_t rows, columns, row_stride, column_stride;
} matrix;

/* The values of `x`, each of which will be used `uses` times. If they are long sums, they become a
 * layer of their own first. */
static smalto_status settle(const linear **values, const onnx_call *call, const tensor *x,
                            size_t uses)
{
    size_t terms = 0;
    for (size_t i = 0; i < x->count; i++) {
        terms += x->values[i].count;
    }
    *values = x->values;
    if (terms <= 2 * x->count || terms * uses <= MAX_FOLDING) {
        return SMALTO_OK;
    }
    tensor layer;
    TRY(onnx_make_layer(&layer, call, x, &(activation){.kind = ACTIVATION_NONE}, 0));
    *values = layer.values;
    return SMALTO_OK;
}

/* Any axes before the last count as rows. */
static matrix as_matrix(const tensor *x, bool transposed)
{
    const size_t rank = x->shape.rank;
    const size_t columns = rank > 0 ? x->shape.dims[rank - 1] : 1;
    const size_t rows = rank > 0 ? shape_span(&x->shape, 0, rank - 1) : 1;
    return transposed ? (matrix){x->values, columns, rows, 1, columns}
                      : (matrix){x->values, rows, columns, columns, 1};
}

/* Sets the result, of the given shape, to a * b. */
static smalto_status multiply(const onnx_call *call, const tensor_shape *shape, matrix a, matrix b)
{
    tensor *out = call->results;
    if (a.columns != b.rows || shape_count(shape) != a.rows * b.columns) {
        return call_misfit(call);
    }
    TRY(tensor_new(out, call->in, shape));
    TRY(settle(&a.values, call, call->operands[0], b.columns));
    TRY(settle(&b.values, call, call->operands[1], a.rows));
    for (size_t i = 0; i < out->count; i++) {
        const linear *row = a.values + i / b.columns * a.row_stride;
        const linear *column = b.values + i % b.columns * b.column_stride;
        for (size_t k = 0; k < a.columns; k++) {
            TRY(onnx_add_product(call, row + k * a.column_stride, column + k * b.row_stride));
        }
        TRY(builder_sum(&out->values[i], &call->in->builder));
    }
    return SMALTO_OK;
}

smalto_status onnx_gemm(const onnx_call *call)
{
    const tensor_shape *left = &call->operands[0]->shape;
    const bool turned = call_integer(call, "transA", 0) != 0;
    const matrix a = as_matrix(call->operands[0], turned);
    const matrix b = as_matrix(call->operands[1], call_integer(call, "transB", 0) != 0);
    tensor_shape shape = {2, {a.rows, b.columns}};
    if (turned && left->rank != 2) {
        return call_misfit(call);
    }
    /* From operator set 29 on, the first operand may have any number of axes, and keeps them. */
    if (call->in->opset >= 29 && left->rank != 2 && left->rank > 0) {
        shape = *left;
        shape.dims[shape.rank - 1] = b.columns;
    }
    linear alpha;
    linear beta;
    TRY(onnx_coefficient(&alpha, call, "alpha", 1.0));
    TRY(onnx_coefficient(&beta, call, "beta", 1.0));
    TRY(multiply(call, &shape, a, b));
    for (size_t i = 0; !linear_equals(&alpha, 1.0) && i < call->results->count; i++) {
        builder_add_product(&call->in->builder, &call->results->values[i], &alpha);
        TRY(builder_sum(&call->results->values[i], &call->in->builder));
    }
    const tensor *bias = call_operand(call, 2);
    const size_t count = call->results->count;
    if (bias != NULL) {
        TRY(onnx_add_scaled(call->results, call, call->results, bias, beta));
    }
    return call->results->count == count ? SMALTO_OK : call_misfit(call);
}

smalto_status onnx_matmul(const onnx_call *call)
{
    const tensor_shape *left = &call->operands[0]->shape;
    const tensor_shape *right = &call->operands[1]->shape;
    if (left->rank == 0 || right->rank == 0) {
        return call_misfit(call);
    }
    if (right->rank > 2 && shape_span(right, 0, right->rank - 2) != 1) {
        return FAIL_INPUT(call->error, "its second operand is a batch of matrices, which is not "
                                       "supported. Export one MatMul for each matrix");
    }
    const matrix a = as_matrix(call->operands[0], false);
    const matrix b = as_matrix(call->operands[1], right->rank == 1);
    tensor_shape shape = {0};
    while (shape.rank + (left->rank > 2 ? left->rank : 2) < right->rank) {
        shape.dims[shape.rank++] = 1;
    }
    for (size_t i = 0; i + 1 < left->rank; i++) {
        shape.dims[shape.rank++] = left->dims[i];
    }
    if (right->rank > 1) {
        shape.dims[shape.rank++] = b.columns;
    }
    return multiply(call, &shape, a, b);
}

/* How a kernel moves along one axis. */
typedef struct {
    int64_t stride, dilation, padding;
} window;

static int64_t item_or(const onnx_attribute *list, size_t index, int64_t otherwise)
{
    return list != NULL && index < list->n_ints ? list->ints[index] : otherwise;
}

/* Whether the attributes that describe the windows agree with each other and with the shapes. */
static bool are_windows_valid(const onnx_call *call)
{
    static const char *const lists[] = {"pads", "strides", "dilations", "kernel_shape"};
    const tensor_shape *kernel = &call->operands[1]->shape;
    const size_t axes = kernel->rank - 2;
    const char *automatic = call_text(call, "auto_pad", "NOTSET");
    const bool listed = strcmp(automatic, "NOTSET") == 0 || automatic[0] == '\0';
    bool valid = listed || strcmp(automatic, "VALID") == 0 ||
                 strcmp(automatic, "SAME_UPPER") == 0 || strcmp(automatic, "SAME_LOWER") == 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const onnx_attribute *list = call_attribute(call, lists[i]);
        valid = valid && (list == NULL || list->n_ints >= (i == 0 ? 2 * axes : axes));
    }
    for (size_t i = 0; i < 2 * axes; i++) {
        const int64_t size = (int64_t)kernel->dims[2 + i % axes];
        valid = valid && (listed || item_or(call_attribute(call, "pads"), i, 0) == 0) &&
                item_or(call_attribute(call, "kernel_shape"), i % axes, size) == size;
    }
    return valid;
}

/* Finds the window and the result's size along `axis`, which is 2 or more. */
static smalto_status read_window(window *found, size_t *size, const onnx_call *call, size_t axis)
{
    const tensor_shape *x = &call->operands[0]->shape;
    const int64_t length = (int64_t)x->dims[axis];
    const int64_t stride = item_or(call_attribute(call, "strides"), axis - 2, 1);
    const int64_t dilation = item_or(call_attribute(call, "dilations"), axis - 2, 1);
    int64_t before = item_or(call_attribute(call, "pads"), axis - 2, 0);
    int64_t after = item_or(call_attribute(call, "pads"), axis - 2 + x->rank - 2, 0);
    if (stride < 1 || dilation < 1 || before < 0 || after < 0 ||
        (stride | dilation | before | after) > TENSOR_MAX_COUNT) {
        return call_misfit(call);
    }
    const int64_t span = ((int64_t)call->operands[1]->shape.dims[axis] - 1) * dilation + 1;
    const char *automatic = call_text(call, "auto_pad", "NOTSET");
    if (strncmp(automatic, "SAME", 4) == 0) {
        const int64_t needed = (length - 1) / stride * stride + span - length;
        if (needed < -1) {
            return FAIL_INPUT(call->error,
                              "with auto_pad, its stride skips the end of the input, and runtimes "
                              "differ on where it then starts. Export it with explicit pads");
        }
        const int64_t total = needed > 0 ? needed : 0;
        before = (total + (strcmp(automatic, "SAME_LOWER") == 0)) / 2;
        after = total - before;
    }
    *found = (window){stride, dilation, before};
    *size = (size_t)((length + before + after - span) / stride + 1);
    return length + before + after >= span ? SMALTO_OK : call_misfit(call);
}

/* The place in a channel of the input that element `tap` of a kernel reads for element `place` of a
 * channel of the result, or -1 in the padding. */
static int64_t tapped_place(const onnx_call *call, const window *plans, size_t place, size_t tap)
{
    const tensor_shape *x = &call->operands[0]->shape;
    const tensor_shape *kernel = &call->operands[1]->shape;
    const tensor_shape *out = &call->results->shape;
    int64_t source = 0;
    int64_t stride = 1;
    for (size_t axis = x->rank; axis-- > 2; stride *= (int64_t)x->dims[axis]) {
        const int64_t at = (int64_t)(place % out->dims[axis]) * plans[axis].stride +
                           (int64_t)(tap % kernel->dims[axis]) * plans[axis].dilation -
                           plans[axis].padding;
        if (at < 0 || at >= (int64_t)x->dims[axis]) {
            return -1;
        }
        source += at * stride;
        place /= out->dims[axis];
        tap /= kernel->dims[axis];
    }
    return source;
}

static smalto_status convolve(const onnx_call *call, const window *plans, size_t groups)
{
    const tensor *x = call->operands[0];
    const tensor *kernels = call->operands[1];
    const tensor *bias = call_operand(call, 2);
    tensor *out = call->results;
    const size_t rank = x->shape.rank;
    const size_t filters = kernels->shape.dims[0];
    const size_t channels = kernels->shape.dims[1];
    const size_t taps = shape_span(&kernels->shape, 2, rank);
    const size_t places = shape_span(&out->shape, 2, rank);
    const size_t area = shape_span(&x->shape, 2, rank);
    const linear zero = {.count = 0};
    const linear *values = NULL;
    TRY(settle(&values, call, x, filters));
    for (size_t i = 0; i < out->count; i++) {
        const size_t filter = i / places % filters;
        const size_t group = i / places / filters * groups + filter / (filters / groups);
        for (size_t k = 0; k < channels * taps; k++) {
            const int64_t place = tapped_place(call, plans, i % places, k % taps);
            const linear *channel = values + (group * channels + k / taps) * area;
            TRY(onnx_add_product(call, place >= 0 ? channel + place : &zero,
                                 &kernels->values[filter * channels * taps + k]));
        }
        builder_add(&call->in->builder, bias != NULL ? &bias->values[filter] : &zero,
                    interval_point(1.0));
        TRY(builder_sum(&out->values[i], &call->in->builder));
    }
    return SMALTO_OK;
}

smalto_status onnx_conv(const onnx_call *call)
{
    const tensor *x = call->operands[0];
    const tensor *kernels = call->operands[1];
    const tensor *bias = call_operand(call, 2);
    const size_t groups = (size_t)call_integer(call, "group", 1);
    tensor_shape shape = x->shape;
    if (shape.rank < 3 || kernels->shape.rank != shape.rank || x->count == 0 ||
        kernels->count == 0 || groups == 0 || kernels->shape.dims[0] % groups != 0 ||
        kernels->shape.dims[1] * groups != shape.dims[1] ||
        (bias != NULL && bias->count != kernels->shape.dims[0]) || !are_windows_valid(call)) {
        return call_misfit(call);
    }
    window plans[TENSOR_MAX_RANK] = {{0}};
    shape.dims[1] = kernels->shape.dims[0];
    for (size_t axis = 2; axis < shape.rank; axis++) {
        TRY(read_window(&plans[axis], &shape.dims[axis], call, axis));
    }
    TRY(tensor_new(call->results, call->in, &shape));
    return convolve(call, plans, groups);
}
