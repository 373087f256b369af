/* Tensors of which the file lists only the values other than 0, with their places. */
#include "policy/onnx/import.h"

static smalto_status damaged(importer *in)
{
    return FAIL_INPUT(in->error, "its sparse values do not match their indices. Export or copy "
                                 "the network again");
}

/* The place of value `item`: one index into the flattened tensor, or one for each axis. */
static smalto_status find_place(size_t *place, importer *in, const tensor *indices, size_t item,
                                const tensor_shape *shape)
{
    const bool flat = indices->shape.rank == 1;
    const size_t axes = flat ? 1 : shape->rank;
    *place = 0;
    for (size_t axis = 0; axis < axes; axis++) {
        const size_t size = flat ? shape_count(shape) : shape->dims[axis];
        int64_t index = 0;
        TRY(tensor_integer(&index, indices, item * axes + axis, in->error));
        if (index < 0 || (size_t)index >= size) {
            return damaged(in);
        }
        *place = *place * size + (size_t)index;
    }
    return SMALTO_OK;
}

static smalto_status scatter(tensor *dense, importer *in, const tensor *values,
                             const onnx_tensor *stored_indices)
{
    tensor indices = {0};
    if (stored_indices == NULL) {
        return damaged(in);
    }
    TRY(onnx_read_tensor(&indices, in, stored_indices));
    if (indices.count != values->count * (indices.shape.rank == 1 ? 1 : dense->shape.rank)) {
        return damaged(in);
    }
    size_t least = 0;
    for (size_t i = 0; i < values->count; i++) {
        size_t place = 0;
        TRY(find_place(&place, in, &indices, i, &dense->shape));
        /* The format lists them in order, so that no place has two values. */
        if (place < least || place >= dense->count) {
            return damaged(in);
        }
        dense->values[place] = values->values[i];
        least = place + 1;
    }
    return SMALTO_OK;
}

static smalto_status expand(tensor *out, importer *in, const onnx_sparse_tensor *stored)
{
    tensor_shape shape;
    tensor dense = {0};
    TRY(shape_from(&shape, stored->dims, stored->n_dims, in->error));
    TRY(tensor_new(&dense, in, &shape));
    TRY(out->count > 0 ? scatter(&dense, in, out, stored->indices) : SMALTO_OK);
    out->shape = shape;
    out->count = dense.count;
    out->values = dense.values;
    return SMALTO_OK;
}

smalto_status onnx_read_sparse(tensor *out, importer *in, const onnx_sparse_tensor *stored)
{
    if (stored->values == NULL) {
        return damaged(in);
    }
    TRY(onnx_read_tensor(out, in, stored->values));
    const smalto_status status = expand(out, in, stored);
    if (status == SMALTO_ERR_INPUT) {
        error_prefix(in->error, "tensor \"%.100s\": ", stored->values->name);
    }
    return status;
}
