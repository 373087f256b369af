/* The noises and their laws. */
#include <math.h>

#include "base/array.h"
#include "base/number.h"
#include "system/load/loader.h"

/* Probabilities printed by a program miss 1 by about this much, and are scaled to sum to it. */
static const double sum_tolerance = 1e-9;

smalto_status noise_declare(loader *self)
{
    const json_value *noise = json_find(self->root, "noise");
    TRY(loader_expect(self, noise, JSON_OBJECT, "{\"gust\": {\"normal\": [0, 0.1]}}"));
    TRY(loader_limit(self, noise, LOAD_MAX_ITEMS));
    self->loop->noise_count = json_length(noise);
    return names_declare_keys(self, noise, NAME_NOISE);
}

static smalto_status read_normal(model_noise *noise, loader *self, const json_value *list)
{
    scalar mean;
    scalar deviation;
    TRY(value_expect_pair(self, list, "[mean, deviation]"));
    TRY(value_number(&mean, self, list->first));
    TRY(value_number(&deviation, self, list->first->next));
    if (deviation.nominal < 0.0) {
        return REFUSE(self, list->first->next,
                      "the standard deviation is negative; the order is [mean, deviation]");
    }
    noise->a = mean.value;
    noise->b = interval_meet(deviation.value, (interval){0.0, INFINITY});
    return SMALTO_OK;
}

static smalto_status read_ends(model_noise *noise, loader *self, const json_value *list)
{
    scalar ends[2];
    TRY(value_expect_pair(self, list, "[lo, hi]"));
    TRY(value_range(ends, self, list));
    noise->a = ends[0].value;
    noise->b = ends[1].value;
    return SMALTO_OK;
}

static smalto_status read_probabilities(model_noise *noise, loader *self, const json_value *list)
{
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
    noise->law = NOISE_DISCRETE;
    noise->probabilities = probabilities;
    return SMALTO_OK;
}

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
    const json_value *probabilities = json_find(list->parent, "probabilities");
    return probabilities == NULL ? SMALTO_OK : read_probabilities(noise, self, probabilities);
}

static const struct {
    const char *key;
    noise_law law;
    smalto_status (*read)(model_noise *noise, loader *self, const json_value *value);
} laws[] = {
    {"normal", NOISE_NORMAL, read_normal},
    {"uniform", NOISE_UNIFORM, read_ends},
    {"range", NOISE_WORST_RANGE, read_ends},
    {"values", NOISE_WORST_VALUES, read_values},
};

static smalto_status read_noise(model_noise *noise, loader *self, const json_value *entry)
{
    TRY(loader_keys(self, entry, KEYS_NOISE, "{\"normal\": [0, 0.1]}"));
    const json_value *probabilities = json_find(entry, "probabilities");
    if (probabilities != NULL && json_find(entry, "values") == NULL) {
        return REFUSE(self, probabilities, "it goes with \"values\"; add those, or remove it");
    }
    noise->name = entry->key;
    size_t law_count = 0;
    for (size_t i = 0; i < COUNT_OF(laws); i++) {
        law_count += json_find(entry, laws[i].key) != NULL;
    }
    for (size_t i = 0; i < COUNT_OF(laws) && law_count == 1; i++) {
        const json_value *value = json_find(entry, laws[i].key);
        if (value != NULL) {
            noise->law = laws[i].law;
            return laws[i].read(noise, self, value);
        }
    }
    return REFUSE(self, entry,
                  "a noise has one law; give exactly one of \"normal\", \"uniform\", \"range\" "
                  "and \"values\"");
}

smalto_status noise_read(loader *self)
{
    model_noise *noise = NULL;
    KEEP(self, noise, self->loop->noise_count);
    self->loop->noises = noise;
    JSON_EACH (entry, json_find(self->root, "noise")) {
        TRY(read_noise(noise++, self, entry));
    }
    return SMALTO_OK;
}
