/* Unpacking an ONNX file. */
#include <string.h>

#include "policy/onnx/import.h"
#include "policy/onnx/wire.h"

/* A few bytes of a file can unpack into a hundred times as many. */
static const size_t MAX_UNPACKED = (size_t)4 * POLICY_MAX_BYTES;

typedef struct {
    importer *in;
    arena pool;
    smalto_status status;
} unpacking;

static smalto_status allocate(void **piece, unpacking *memory, size_t size)
{
    importer *in = memory->in;
    if (size > MAX_UNPACKED || memory->pool.held + size > MAX_UNPACKED) {
        return FAIL_INPUT(in->error,
                          "its graph unpacks to more than %zu MiB. Distil the network into a "
                          "smaller one",
                          MAX_UNPACKED >> 20);
    }
    TRY(budget_take(in->builder.budget, size + ARENA_ALIGNMENT, in->error));
    *piece = arena_take(&memory->pool, size);
    return *piece != NULL ? SMALTO_OK : FAIL_MEMORY(in->error);
}

static void *take(void *context, size_t size)
{
    unpacking *memory = context;
    void *piece = NULL;
    if (memory->status == SMALTO_OK) {
        memory->status = allocate(&piece, memory, size);
    }
    return piece;
}

static void keep(void *context, void *piece)
{
    (void)context;
    (void)piece;
}

static int64_t standard_opset(const SmaltoOnnx__Model *model)
{
    for (size_t i = 0; i < model->n_opset_import; i++) {
        const char *domain = model->opset_import[i]->domain;
        if (domain[0] == '\0' || strcmp(domain, "ai.onnx") == 0) {
            return model->opset_import[i]->version;
        }
    }
    return 1;
}

/* *model is NULL if the file is damaged. */
static smalto_status unpack(const SmaltoOnnx__Model **model, unpacking *memory)
{
    const file_content *content = memory->in->content;
    const uint8_t *bytes = (const uint8_t *)content->bytes;
    size_t size = wire_without_lists(NULL, content);
    if (size > 0) {
        void *copy = NULL;
        TRY(allocate(&copy, memory, size));
        wire_without_lists(copy, content);
        bytes = copy;
    } else {
        size = content->size;
    }
    ProtobufCAllocator allocator = {take, keep, memory};
    *model = smalto_onnx__model__unpack(&allocator, size, bytes);
    return memory->status;
}

/* A weight is held as a constant, as a term of a sum, and twice in its layer. */
static size_t bytes_for_weights(const onnx_graph *graph)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->n_initializer; i++) {
        tensor_shape shape;
        const onnx_tensor *stored = graph->initializer[i];
        if (shape_from(&shape, stored->dims, stored->n_dims, &(smalto_error){0}) == SMALTO_OK) {
            count += shape_count(&shape);
        }
    }
    return count * (sizeof(linear) + sizeof(linear_term) + 2 * sizeof(double));
}

static smalto_status read_model(importer *in, unpacking *memory)
{
    const SmaltoOnnx__Model *model = NULL;
    TRY(unpack(&model, memory));
    if (model == NULL || model->graph == NULL) {
        return FAIL_INPUT(in->error, "this is not an ONNX file, or it is cut short or damaged. "
                                     "Export or copy the network again");
    }
    policy_budget *budget = in->builder.budget;
    budget->expected = budget->taken + bytes_for_weights(model->graph);
    in->opset = standard_opset(model);
    return onnx_run_graph(in, model->graph);
}

smalto_status onnx_read(policy *network, file_content *content, const char *path,
                        const policy_options *options, smalto_error *error)
{
    importer in = {
        .network = network,
        .options = options,
        .builder = {.graph = &network->graph, .budget = &network->budget, .error = error},
        .error = error,
        .path = path,
        .content = content};
    unpacking memory = {.in = &in};
    in.builder.real = network->arithmetic == ARITHMETIC_REAL;
    const smalto_status status = read_model(&in, &memory);
    builder_free(&in.builder);
    arena_free(&memory.pool);
    if (status == SMALTO_ERR_INPUT) {
        error_prefix(error, "%s: ", path);
    }
    return status;
}
