/* What the parts of the ONNX reader share.
 *
 * The reader runs the graph once on symbolic values: each element of a tensor is a constant plus
 * weighted neurons. So constants fold, shapes and indices are known, and activations become layers.
 * Messages here give the cause and the remedy; the callers add the node and the file. */
#ifndef SMALTO_POLICY_ONNX_IMPORT_H
#define SMALTO_POLICY_ONNX_IMPORT_H

#include <onnx.pb-c.h>

#include "policy/contents.h"
#include "policy/network/builder.h"
#include "policy/onnx/types.h"

typedef SmaltoOnnx__Attribute onnx_attribute;
typedef SmaltoOnnx__Graph onnx_graph;
typedef SmaltoOnnx__Node onnx_node;
typedef SmaltoOnnx__SparseTensor onnx_sparse_tensor;
typedef SmaltoOnnx__Tensor onnx_tensor;

enum {
    TENSOR_MAX_RANK = 8,
    TENSOR_MAX_COUNT = NETWORK_MAX_WEIGHTS
};

typedef struct {
    size_t rank;
    size_t dims[TENSOR_MAX_RANK];
} tensor_shape;

/* Describes a tensor that only the end of a graph may use: a function of the scores. */
typedef struct {
    const linear *scores; /* NULL if they come from the trees. */
    size_t score_count;   /* 0 for an ordinary tensor. */
    policy_head head;
    head_rounding rounding;
    bool normalised; /* A node has taken the softmax of the scores, or its logarithm. */
    const linear *log_sum_exp_of; /* Those values minus this tensor are a log-softmax. */
    bool last_wins;
    const linear
        *labels; /* The exact constant that ArgMax gives for each score; NULL for its index. */
    const char *refusal; /* Why it cannot be the output; or NULL. */
} tensor_ending;

typedef struct {
    tensor_shape shape;
    size_t count;
    linear *values; /* In row-major order. Zeros if it has an ending. */
    onnx_type type; /* An operator leaves it 0 to keep that of its first operand. */
    tensor_ending ending;
} tensor;

/* A file of external data, which has been appended to the importer's content. */
typedef struct external_file {
    const char *location;
    size_t offset, size;
    struct external_file *next;
} external_file;

typedef struct {
    policy *network;
    const policy_options *options;
    network_builder builder;
    smalto_error *error;
    const char *path;
    file_content *content;
    external_file *externals;
    int64_t opset;
    size_t feature_layers; /* The layers that come before the trees. */
} importer;

/* One node being run. */
typedef struct {
    importer *in;
    smalto_error *error;
    const onnx_node *node;
    const tensor *const *operands; /* NULL where the node leaves one out. */
    size_t operand_count;
    tensor *results; /* Zeroed; one for each of the node's outputs, and at least two. */
    bool shape_only; /* Nothing reads the results' values. */
} onnx_call;

/* graph.c: runs the nodes that the outputs need, and completes the policy. */
smalto_status onnx_run_graph(importer *in, const onnx_graph *graph);

/* stored.c: reads a tensor of the file. NaN is refused; infinities are, once they are used. */
smalto_status onnx_read_tensor(tensor *out, importer *in, const onnx_tensor *stored);

/* sparse.c: the same for a tensor of which the file lists the values other than 0. */
smalto_status onnx_read_sparse(tensor *out, importer *in, const onnx_sparse_tensor *stored);

/* external.c: the bytes of a tensor that is kept in another file. They last until the next call. */
smalto_status onnx_external_bytes(const uint8_t **bytes, size_t *size, importer *in,
                                  const onnx_tensor *stored);

/* tensor.c */

/* The number of elements, or more than TENSOR_MAX_COUNT if there are too many. */
size_t shape_count(const tensor_shape *shape);
smalto_status shape_from(tensor_shape *shape, const int64_t *dims, size_t rank,
                         smalto_error *error);
/* Widens `shape` so that `other` broadcasts to it. */
smalto_status shape_broadcast(tensor_shape *shape, const tensor_shape *other, smalto_error *error);
/* The product of the sizes of the axes from `from` up to, but without, `to`. */
size_t shape_span(const tensor_shape *shape, size_t from, size_t to);
/* Turns an axis that may count from the end into one below `rank`. */
smalto_status shape_axis(size_t *axis, int64_t given, size_t rank, smalto_error *error);
/* Where, in a tensor of the shape `from` broadcast to `to`, the element `index` comes from. */
size_t shape_source(const tensor_shape *from, const tensor_shape *to, size_t index);

/* A tensor of zeros. */
smalto_status tensor_new(tensor *out, importer *in, const tensor_shape *shape);
/* The element of `x` that broadcasts to the element `index` of `out`. */
const linear *tensor_broadcast_at(const tensor *x, const tensor *out, size_t index);
/* Whether no element depends on the input. */
bool tensor_is_constant(const tensor *x);
bool tensor_has_ending(const tensor *x);
/* Element `index`, which must be a constant that no rounding changes. */
smalto_status tensor_number(double *number, const tensor *x, size_t index, smalto_error *error);
/* The same, as a whole number. Beyond 2^62 it saturates. */
smalto_status tensor_integer(int64_t *number, const tensor *x, size_t index, smalto_error *error);

/* call.c */

typedef struct {
    const int64_t *items;
    size_t count;
    bool given;
} integer_list;

/* NULL if the node leaves it out. */
const tensor *call_operand(const onnx_call *call, size_t index);
const onnx_attribute *call_attribute(const onnx_call *call, const char *name);
int64_t call_integer(const onnx_call *call, const char *name, int64_t otherwise);
double call_real(const onnx_call *call, const char *name, double otherwise);
smalto_status call_finite(double *value, const onnx_call *call, const char *name, double otherwise);
const char *call_text(const onnx_call *call, const char *name, const char *otherwise);
/* The attribute `name`, or else the operand at `index`, where later operator sets have it. */
smalto_status call_integers(integer_list *list, const onnx_call *call, const char *name,
                            size_t index);
/* Marks the axes that "axes", or operand 1, lists. *given is false if it lists none. */
smalto_status call_axes(bool marked[TENSOR_MAX_RANK], bool *given, const onnx_call *call,
                        size_t rank);
/* The shape to which all the operands broadcast. */
smalto_status call_broadcast(tensor_shape *shape, const onnx_call *call);
/* The error for operands whose shapes do not suit the operator. */
void call_explain_misfit(const onnx_call *call);

static inline smalto_status call_misfit(const onnx_call *call)
{
    call_explain_misfit(call);
    return SMALTO_ERR_INPUT;
}

#endif
