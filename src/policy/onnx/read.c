/* Unpacking an ONNX file. */
#include <string.h>

#include "policy/onnx/import.h"

/* A few bytes of a file can unpack into a hundred times as many. */
static const size_t MAX_UNPACKED = (size_t)4 * POLICY_MAX_BYTES;

typedef struct {
    arena pool;
    bool exhausted, too_large;
} unpacking;

static void *take(void *context, size_t size)
{
    unpacking *memory = context;
    if (size > MAX_UNPACKED || memory->pool.held + size > MAX_UNPACKED) {
        memory->too_large = true;
        return NULL;
    }
    void *piece = arena_take(&memory->pool, size);
    memory->exhausted = piece == NULL;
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

static smalto_status read_model(importer *in, unpacking *memory)
{
    ProtobufCAllocator allocator = {take, keep, memory};
    const SmaltoOnnx__Model *model = smalto_onnx__model__unpack(
        &allocator, in->content->size, (const uint8_t *)in->content->bytes);
    if (memory->exhausted) {
        return FAIL_MEMORY(in->error);
    }
    if (memory->too_large) {
        return FAIL_INPUT(in->error,
                          "the file unpacks to more than %zu MB. Distil the network into a smaller "
                          "one",
                          MAX_UNPACKED >> 20);
    }
    if (model == NULL || model->graph == NULL) {
        return FAIL_INPUT(in->error, "this is not an ONNX file, or it is cut short or damaged. "
                                     "Export or copy the network again");
    }
    in->opset = standard_opset(model);
    return onnx_run_graph(in, model->graph);
}

smalto_status onnx_read(policy *network, file_content *content, const char *path,
                        const policy_options *options, smalto_error *error)
{
    unpacking memory = {0};
    importer in = {
        .network = network,
        .options = options,
        .builder = {.graph = &network->graph, .budget = &network->budget, .error = error},
        .error = error,
        .path = path,
        .content = content};
    const smalto_status status = read_model(&in, &memory);
    builder_free(&in.builder);
    arena_free(&memory.pool);
    if (status == SMALTO_ERR_INPUT) {
        error_prefix(error, "%s: ", path);
    }
    return status;
}
