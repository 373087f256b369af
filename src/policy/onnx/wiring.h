/* How a graph's nodes connect: where each name gets its tensor, and what the outputs need. */
#ifndef SMALTO_POLICY_ONNX_WIRING_H
#define SMALTO_POLICY_ONNX_WIRING_H

#include "policy/onnx/operators.h"

#define DAMAGED "The file is damaged: export the network again"

typedef enum {
    NEED_NOTHING,
    NEED_SHAPE,
    NEED_VALUES
} need;

/* Where a name gets its tensor. Where a file has both, a stored tensor hides an input. */
typedef struct {
    const char *name;
    const onnx_tensor *stored;
    const onnx_sparse_tensor *sparse; /* In place of `stored`. */
    size_t rank;   /* 0 for stored tensors, 1 for inputs, and 2 + the index for nodes. */
    bool varies;   /* The values of some input lead to its values. */
    tensor *value; /* NULL until it is known. */
} definition;

/* Set `in` and `graph`, and zero the rest. The arrays live in the builder's pool. */
typedef struct {
    importer *in;
    const onnx_graph *graph;
    definition *names; /* Sorted. */
    size_t name_count;
    need *needs;                /* For each node. */
    const char *const *outputs; /* Those to read. */
    size_t output_count;
} runner;

/* Lists the names, picks the outputs and marks the nodes that they need, all of them supported. */
smalto_status wiring_trace(runner *run);

/* NULL if nothing defines the name. */
definition *wiring_find(const runner *run, const char *name);

/* What messages call a node. */
const char *wiring_node_name(const onnx_node *node);

/* How much of operand `index` a node needs, to give `needed` of its results. */
need wiring_operand_need(const onnx_operator *type, need needed, size_t index);

/* For a first output that ignores the inputs: an error if nobody asked for it and another output
 * reads them. */
smalto_status wiring_allow_constant(const runner *run);

/* names.c: gives the finished policy the file's names for its inputs, outputs and scores. */
smalto_status onnx_keep_names(const runner *run);

#endif
