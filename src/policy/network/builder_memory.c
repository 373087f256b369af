/* The builder's memory, and its limits. */
#include <stdlib.h>

#include "policy/network/builder.h"

/* A short file can ask for long computations, by broadcasting: this and BUILDER_MAX_WORK end them.
 */
enum {
    MAX_VALUES = 1 << 25
};

void builder_free(network_builder *builder)
{
    arena_free(&builder->pool);
    free(builder->terms);
    free(builder->places);
    free(builder->overflow_share);
}

smalto_status builder_too_large(network_builder *builder)
{
    return FAIL_INPUT(builder->error,
                      "the network is too large: the limits are %d layers, %d neurons, %d weights "
                      "and %d values in all its tensors. Distil it into a smaller one",
                      NETWORK_MAX_LAYERS, NETWORK_MAX_NEURONS, NETWORK_MAX_WEIGHTS, MAX_VALUES);
}

smalto_status builder_take(void **memory, network_builder *builder, size_t count, size_t size)
{
    if (count > MAX_VALUES - builder->value_count || builder->work > BUILDER_MAX_WORK) {
        return builder_too_large(builder);
    }
    builder->value_count += count;
    TRY(budget_take(builder->budget, count * size, builder->error));
    *memory = arena_array(&builder->pool, count, size);
    return *memory != NULL ? SMALTO_OK : FAIL_MEMORY(builder->error);
}

smalto_status builder_values(linear **values, network_builder *builder, size_t count)
{
    void *memory = NULL;
    TRY(builder_take(&memory, builder, count + 1, sizeof(linear)));
    *values = memory;
    return SMALTO_OK;
}
