/* One of a list of values: drawn by their probabilities, or the worst. */
#include <math.h>

#include "base/number.h"
#include "system/load/loader.h"

/* Probabilities printed by a program miss 1 by about this much, and are scaled to sum to it. */
static const double sum_tolerance = 1e-9;

static smalto_status read_values(model_noise *noise, loader *self, const json_value *list)
{
    TRY(loader_expect(self, list, JSON_ARRAY, "[-1, 1]"));
    TRY(loader_limit(self, list, LOAD_MAX_VALUES));
    if (list->count == 0) {
        return REFUSE(self, list, "the list is empty; give at least one value");
    }
    interval *values = NULL;
    KEEP(self, values, list->count);
    noise->values = values;
    JSON_EACH (entry, list) {
        scalar value;
        TRY(value_number(&value, self, entry));
        values[noise->count++] = value.value;
    }
    return SMALTO_OK;
}

static smalto_status read_discrete(model_noise *noise, loader *self, const json_value *values)
{
    const json_value *list = json_find(values->parent, "probabilities");
    TRY(read_values(noise, self, values));
    TRY(loader_expect(self, list, JSON_ARRAY, "[0.5, 0.5]"));
    if (list->count != noise->count) {
        return REFUSE(self, list, "it lists %zu, and \"values\" lists %zu; give one for each value",
                      list->count, noise->count);
    }
    scalar *given = NULL;
    interval *probabilities = NULL;
    BORROW(self, given, list->count);
    KEEP(self, probabilities, list->count);
    expr_id sum = expr_number(self->graph, 0.0);
    size_t count = 0;
    JSON_EACH (entry, list) {
        TRY(value_probability(&given[count], self, entry));
        sum = expr_binary(self->graph, EXPR_ADD, sum, given[count++].id);
    }
    scalar total;
    TRY(value_of_node(&total, self, list, sum));
    if (fabs(total.nominal - 1.0) > sum_tolerance) {
        char text[NUMBER_TEXT_SIZE];
        (void)number_format(text, total.nominal);
        return REFUSE(self, list,
                      "the probabilities sum to %s; make that 1 (a third is \"1/3\", in quotes)",
                      text);
    }
    /* A varied constant makes the sum's enclosure wide, but no model takes a sum far from 1. */
    const interval divisor =
        interval_meet(total.value, (interval){1.0 - 2 * sum_tolerance, 1.0 + 2 * sum_tolerance});
    for (size_t i = 0; i < count; i++) {
        probabilities[i] =
            interval_meet(interval_div(given[i].value, divisor), (interval){0.0, 1.0});
    }
    noise->probabilities = probabilities;
    return SMALTO_OK;
}

const noise_law discrete_law = {
    .key = "values",
    .second_key = "probabilities",
    .description = "drawn from $n values",
    .read = read_discrete,
};

const noise_law worst_values_law = {
    .key = "values",
    .description = "the worst of $n values",
    .worst_case = true,
    .read = read_values,
};
