#include "policy/network/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* A short file can ask for long computations, by broadcasting: these limits end them. */
enum {
    MAX_VALUES = 1 << 25,
    MAX_WORK = 1 << 26
};

void builder_free(network_builder *builder)
{
    arena_free(&builder->pool);
    free(builder->terms);
    free(builder->places);
    free(builder->strain);
}

static smalto_status too_large(network_builder *builder)
{
    return FAIL_INPUT(builder->error,
                      "the network is too large: the limits are %d layers, %d neurons, %d weights "
                      "and %d values in all its tensors. Distil it into a smaller one",
                      NETWORK_MAX_LAYERS, NETWORK_MAX_NEURONS, NETWORK_MAX_WEIGHTS, MAX_VALUES);
}

smalto_status builder_take(void **memory, network_builder *builder, size_t count, size_t size)
{
    if (count > MAX_VALUES - builder->value_count || builder->work > MAX_WORK) {
        return too_large(builder);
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

static smalto_status name_neurons(linear *values, network_builder *builder, size_t first,
                                  size_t count)
{
    void *memory = NULL;
    TRY(builder_take(&memory, builder, count, sizeof(linear_term)));
    linear_term *terms = memory;
    for (size_t i = 0; i < count; i++) {
        terms[i] = (linear_term){{1.0, 1.0}, 1.0, (uint32_t)(first + i)};
        values[i] = (linear){.terms = &terms[i], .count = 1};
    }
    return SMALTO_OK;
}

smalto_status builder_inputs(linear **inputs, network_builder *builder, size_t count)
{
    if (count == 0 || count > NETWORK_MAX_INPUTS) {
        return FAIL_INPUT(builder->error,
                          "the network has %zu inputs, and Smalto takes from 1 to %d. Use a policy "
                          "that reads a state vector",
                          count, NETWORK_MAX_INPUTS);
    }
    builder->terms = malloc(NETWORK_MAX_NEURONS * sizeof *builder->terms);
    builder->places = calloc(NETWORK_MAX_NEURONS, sizeof *builder->places);
    builder->strain = calloc(NETWORK_MAX_NEURONS, sizeof *builder->strain);
    if (builder->terms == NULL || builder->places == NULL || builder->strain == NULL) {
        return FAIL_MEMORY(builder->error);
    }
    builder->graph->input_count = count;
    builder->graph->neuron_count = network_padded(count);
    TRY(builder_values(inputs, builder, count));
    return name_neurons(*inputs, builder, 0, count);
}

/* A file's constants may be infinite points, which interval_is_bounded does not expect. */
static bool is_usable(interval x)
{
    return isfinite(x.lo) && isfinite(x.hi);
}

static bool is_exactly(interval x, double value)
{
    return x.lo == value && x.hi == value;
}

/* A runtime that folds constants may lose a weight that comes out tiny, and so at most `most`. That
 * becomes size, of which at least one unit is charged. */
static double lost_size(const network_builder *builder, double most)
{
    const float_format *format = builder->format;
    return format != NULL ? lesser(most, format->tiny) / format->unit : 0.0;
}

static void add_term(network_builder *builder, linear_term term, interval weight, double size)
{
    linear_term part = {weight, size * term.size, term.neuron};
    if (!is_exactly(term.weight, 1.0)) {
        part.weight = interval_mul(term.weight, weight);
        if (builder->format != NULL && size != 1.0 && part.size < 2.0 * builder->format->tiny) {
            part.size += lost_size(builder, part.size);
        }
    }
    uint32_t *place = &builder->places[term.neuron];
    if (*place == 0) {
        builder->terms[builder->term_count++] = part;
        *place = (uint32_t)builder->term_count;
    } else {
        linear_term *total = &builder->terms[*place - 1];
        total->weight = interval_add(total->weight, part.weight);
        total->size += part.size + lost_size(builder, total->size + part.size);
    }
}

static void add_summand(network_builder *builder, const linear *x, const linear *factor, bool joins)
{
    const interval weight = factor->constant;
    builder->work += 1 + x->count;
    builder->infinite |= !is_usable(weight) || !is_usable(x->constant);
    if (builder->infinite || builder->work > MAX_WORK || linear_equals(factor, 0.0) ||
        linear_equals(x, 0.0)) {
        return;
    }
    const double size = roundoff_count(&builder->tally, builder->format, x, factor, joins);
    if (!is_exactly(x->constant, 0.0)) {
        builder->constant = interval_add(builder->constant, interval_mul(x->constant, weight));
    } else if (x->count == 1 && builder->places[x->terms->neuron] == 0) {
        builder->tally.lone += x->roundoff == NULL || x->roundoff->size == 0.0;
    }
    for (size_t i = 0; i < x->count; i++) {
        add_term(builder, x->terms[i], weight, size);
    }
}

void builder_add(network_builder *builder, const linear *x, interval weight)
{
    add_summand(builder, x, &(linear){.constant = weight}, false);
}

void builder_add_product(network_builder *builder, const linear *x, const linear *factor)
{
    add_summand(builder, x, factor, false);
}

void builder_join(network_builder *builder, const linear *x, const linear *factor)
{
    add_summand(builder, x, factor, true);
}

/* Notes that a runtime may hold `size` in the builder's format, whatever the input. */
static void strain_by_constant(network_builder *builder, double size)
{
    const double strain = size / builder->format->largest;
    if (!(strain <= builder->fixed_strain)) {
        builder->fixed_strain = isnan(strain) ? INFINITY : strain;
        builder->strained = builder->format;
    }
}

/* Notes that it may hold `scale` times any part of `x`, or a shift of that by a constant. */
static void strain_by(network_builder *builder, const linear *x, double scale)
{
    const linear_roundoff known = roundoff_of(x);
    const double most = 2.0 * scale * exp(known.share);
    const double share = most / builder->format->largest;
    double largest = known.size + known.floor;
    for (size_t i = 0; i < x->count; i++) {
        double *strain = &builder->strain[x->terms[i].neuron];
        *strain = greater(*strain, share * x->terms[i].size);
        largest = greater(largest, x->terms[i].size);
    }
    strain_by_constant(builder, most * largest);
}

static smalto_status keep_roundoff(linear *x, network_builder *builder, linear_roundoff roundoff)
{
    void *memory = NULL;
    TRY(builder_take(&memory, builder, 1, sizeof roundoff));
    x->roundoff = memcpy(memory, &roundoff, sizeof roundoff);
    return SMALTO_OK;
}

/* One step on exact constants is exact if the format holds them and its result. */
static bool is_folded_exactly(const linear *sum, const float_format *format,
                              const roundoff_tally *tally)
{
    return linear_is_exact(sum) && format != NULL && tally->fixed == 0.0 && !tally->flushes &&
           roundoff_own(tally, format) <= format->unit && format_holds(format, sum->constant.lo);
}

static smalto_status round_sum(linear *sum, network_builder *builder, const roundoff_tally *tally)
{
    const linear_roundoff total = roundoff_total(tally, builder->format);
    if (total.share == 0.0 || is_folded_exactly(sum, builder->format, tally)) {
        return SMALTO_OK;
    }
    TRY(keep_roundoff(sum, builder, total));
    if (builder->format != NULL) {
        strain_by(builder, sum, 1.0);
        strain_by_constant(builder, 2.0 * tally->largest);
    }
    return SMALTO_OK;
}

smalto_status builder_sum(linear *sum, network_builder *builder)
{
    void *memory = NULL;
    TRY(builder_take(&memory, builder, builder->term_count + 1, sizeof(linear_term)));
    linear_term *terms = memory;
    bool finite = !builder->infinite && is_usable(builder->constant);
    for (size_t i = 0; i < builder->term_count; i++) {
        terms[i] = builder->terms[i];
        builder->places[terms[i].neuron] = 0;
        finite = finite && is_usable(terms[i].weight);
    }
    const roundoff_tally tally = builder->tally;
    *sum = (linear){.constant = builder->constant, .terms = terms, .count = builder->term_count};
    builder->constant = interval_point(0.0);
    builder->term_count = 0;
    builder->tally = (roundoff_tally){0};
    return finite ? round_sum(sum, builder, &tally) : builder_not_finite(builder);
}

smalto_status builder_round(linear *x, network_builder *builder)
{
    if (x->count == 0) {
        return builder_constant(x, builder, x->constant, roundoff_values(x), 1.0);
    }
    if (builder->format == NULL) {
        return SMALTO_OK;
    }
    linear_roundoff roundoff = roundoff_of(x);
    roundoff.share += builder->format->unit;
    roundoff.floor += builder->format->tiny;
    TRY(keep_roundoff(x, builder, roundoff));
    strain_by(builder, x, 1.0);
    return SMALTO_OK;
}

smalto_status builder_constant(linear *out, network_builder *builder, interval real,
                               interval computed, double units)
{
    const float_format *format = builder->format;
    *out = linear_constant(real);
    if (format == NULL || (units == 1.0 && interval_is_point(real) &&
                           is_exactly(computed, real.lo) && format_holds(format, real.lo))) {
        return SMALTO_OK;
    }
    strain_by_constant(builder, 2.0 * interval_magnitude(computed));
    return keep_roundoff(out, builder,
                         is_usable(computed) ? roundoff_between(format, real, computed, units)
                                             : (linear_roundoff){.share = format->unit});
}

smalto_status builder_reciprocal(linear *out, network_builder *builder, const linear *divisor)
{
    const interval one = interval_point(1.0);
    return builder_constant(out, builder, interval_div(one, divisor->constant),
                            interval_div(one, roundoff_operand(divisor, builder->format)), 1.0);
}

static void find_sources(network_layer *layer, const linear *values)
{
    size_t lowest = layer->first - 1;
    size_t end = 0;
    for (size_t i = 0; i < layer->width; i++) {
        for (size_t k = 0; k < values[i].count; k++) {
            const size_t neuron = values[i].terms[k].neuron;
            lowest = neuron < lowest ? neuron : lowest;
            end = neuron >= end ? neuron + 1 : end;
        }
    }
    layer->source = lowest / NETWORK_BLOCK * NETWORK_BLOCK;
    layer->source_count = end > 0 ? network_padded(end) - layer->source : NETWORK_BLOCK;
}

static bool allocate_arrays(network_layer *layer)
{
    double **const rows[] = {
        &layer->bias,      &layer->bias_error, &layer->weight_error, &layer->weight_size,
        &layer->low,       &layer->high,       &layer->share,        &layer->addition_share,
        &layer->additions, &layer->bias_size};
    const size_t weights = layer->padded * layer->source_count;
    const size_t matrices = layer->cancels ? 3 : 2;
    layer->by_source = network_doubles(matrices * weights + COUNT_OF(rows) * layer->padded);
    if (layer->by_source == NULL) {
        return false;
    }
    layer->by_neuron = layer->by_source + weights;
    layer->sizes = layer->cancels ? layer->by_neuron + weights : layer->by_source;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        *rows[i] = layer->by_source + matrices * weights + i * layer->padded;
    }
    return true;
}

/* The middle of `x`; *error is at least its distance from either end. */
static double split(double *error, interval x)
{
    const double middle = interval_middle(x);
    *error = interval_reach(x, middle);
    return middle;
}

static void fill_neuron(network_layer *layer, size_t index, const linear *value)
{
    layer->bias[index] = split(&layer->bias_error[index], value->constant);
    for (size_t k = 0; k < value->count; k++) {
        double error = 0.0;
        const double weight = split(&error, value->terms[k].weight);
        const size_t source = value->terms[k].neuron - layer->source;
        layer->by_source[source * layer->padded + index] = weight;
        layer->by_neuron[index * layer->source_count + source] = weight;
        layer->weight_size[index] += fabs(weight);
        if (error > NETWORK_WEIGHT_TOLERANCE * fabs(weight)) {
            layer->weight_error[index] = add_up(layer->weight_error[index], error);
        }
    }
}

static void round_neuron(network_layer *layer, network_builder *builder, size_t index,
                         const linear *value)
{
    roundoff_fill_neuron(layer, index, value, builder->format);
    const bool scales = layer->kind == ACTIVATION_LEAKY_RELU || layer->kind == ACTIVATION_ELU;
    if (builder->format != NULL && scales && fabs(layer->low[index]) > 1.0) {
        strain_by(builder, value, fabs(layer->low[index]));
        strain_by_constant(builder, 2.0 * fabs(layer->low[index]));
    }
}

smalto_status builder_layer(linear *values, network_builder *builder, size_t count,
                            const activation *functions, size_t step)
{
    network_graph *graph = builder->graph;
    if (count == 0) {
        return SMALTO_OK;
    }
    network_layer layer = {.first = graph->neuron_count,
                           .width = count,
                           .padded = network_padded(count),
                           .kind = functions->kind,
                           .cancels = !builder->real && roundoff_cancels(values, count)};
    if (graph->layer_count == NETWORK_MAX_LAYERS + builder->uncounted_layers ||
        layer.first + layer.padded > NETWORK_MAX_NEURONS) {
        return too_large(builder);
    }
    find_sources(&layer, values);
    builder->weight_count += layer.padded * layer.source_count;
    if (builder->weight_count > NETWORK_MAX_WEIGHTS) {
        return too_large(builder);
    }
    TRY(budget_take(builder->budget, network_layer_bytes(&layer), builder->error));
    if (!ARRAY_RESERVE(graph->layers, builder->layer_capacity, graph->layer_count + 1) ||
        !allocate_arrays(&layer)) {
        return FAIL_MEMORY(builder->error);
    }
    network_layer *added = &graph->layers[graph->layer_count++];
    *added = layer;
    graph->neuron_count += layer.padded;
    for (size_t i = 0; i < count; i++) {
        if (!is_usable(values[i].constant)) {
            return builder_not_finite(builder);
        }
        fill_neuron(added, i, &values[i]);
        added->low[i] = functions[i * step].low;
        added->high[i] = functions[i * step].high;
        if (!builder->real) {
            round_neuron(added, builder, i, &values[i]);
        }
    }
    return name_neurons(values, builder, layer.first, count);
}

/* Whether the values are the neurons from `first` on, in order, with no rounding or this share. */
static bool are_neurons(const network_builder *builder, const linear *values, size_t count,
                        size_t first, double share)
{
    for (size_t i = 0; i < count; i++) {
        const linear *x = &values[i];
        if (x->count != 1 || x->terms->neuron != first + i || !is_exactly(x->terms->weight, 1.0) ||
            !is_exactly(x->constant, 0.0) ||
            !(builder->real || x->roundoff == NULL || x->roundoff->share == share)) {
            return false;
        }
    }
    return true;
}

bool builder_are_inputs(const network_builder *builder, const linear *values, size_t count)
{
    return are_neurons(builder, values, count, 0,
                       builder->format != NULL ? builder->format->unit : 0.0);
}

static smalto_status keep_strains(network_builder *builder)
{
    network_graph *graph = builder->graph;
    if (builder->real || builder->strained == NULL) {
        return SMALTO_OK;
    }
    if (builder->fixed_strain >= 1.0) {
        return FAIL_INPUT(builder->error,
                          "its constants may overflow in %s, whatever the input. Export it with a "
                          "wider type, or set the controller's \"arithmetic\" to \"real\"",
                          builder->strained->name);
    }
    free(graph->strain);
    graph->strain = network_doubles(graph->neuron_count);
    if (graph->strain == NULL) {
        return FAIL_MEMORY(builder->error);
    }
    for (size_t i = 0; i < graph->neuron_count; i++) {
        graph->strain[i] = builder->strain[i] / (1.0 - builder->fixed_strain);
    }
    return SMALTO_OK;
}

smalto_status builder_outputs(network_builder *builder, const linear *values, size_t count)
{
    const network_graph *graph = builder->graph;
    if (graph->layer_count == 0 || network_last(graph)->width != count ||
        !are_neurons(builder, values, count, network_last(graph)->first, 0.0)) {
        linear *copies = NULL;
        TRY(builder_values(&copies, builder, count));
        memcpy(copies, values, count * sizeof *copies);
        TRY(builder_layer(copies, builder, count, &(activation){.kind = ACTIVATION_NONE}, 0));
    }
    return keep_strains(builder);
}
