#include "base/array.h"
#include "system/noise.h"

extern const noise_law normal_law, uniform_law, worst_range_law, discrete_law, worst_values_law;

static const noise_law *const laws[] = {&normal_law, &uniform_law, &worst_range_law, &discrete_law,
                                        &worst_values_law};

size_t noise_law_count(void)
{
    return COUNT_OF(laws);
}

const noise_law *noise_law_at(size_t index)
{
    return laws[index];
}

model_noise noise_with_value(const char *name, const interval *value)
{
    return (model_noise){.name = name, .law = &worst_values_law, .count = 1, .values = value};
}
