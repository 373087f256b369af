/* Questions about a loaded model. */
#include <string.h>

#include "system/load/loader.h"

size_t model_bytes(const model *loop)
{
    size_t bytes = loop->memory.held;
    for (size_t i = 0; i < loop->controller.network_count; i++) {
        bytes += policy_bytes(loop->controller.networks[i]);
    }
    return bytes;
}

const model_constant *model_find_constant(const model *loop, const char *name)
{
    for (size_t i = 0; i < loop->constant_count; i++) {
        if (strcmp(loop->constants[i].name, name) == 0) {
            return &loop->constants[i];
        }
    }
    return NULL;
}

const model_overrides *model_overrides_used(const model *loop)
{
    return &loop->source->overrides;
}
