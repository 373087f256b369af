/* The builder's linear steps, and what a runtime's rounding does to them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "policy/network/builder.h"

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
    if (!linear_is_exactly(term.weight, 1.0)) {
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
    builder->infinite |= !linear_is_finite(weight) || !linear_is_finite(x->constant);
    if (builder->infinite || builder->work > BUILDER_MAX_WORK || linear_equals(factor, 0.0) ||
        linear_equals(x, 0.0)) {
        return;
    }
    const double size = roundoff_count(&builder->tally, builder->format, x, factor, joins);
    if (!linear_is_exactly(x->constant, 0.0)) {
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
static void charge_overflow_constant(network_builder *builder, double size)
{
    const double overflow_share = size / builder->format->largest;
    if (!(overflow_share <= builder->fixed_overflow_share)) {
        builder->fixed_overflow_share = isnan(overflow_share) ? INFINITY : overflow_share;
        builder->overflow_format = builder->format;
    }
}

/* Notes that it may hold `scale` times any part of `x`, or a shift of that by a constant. */
static void charge_overflow(network_builder *builder, const linear *x, double scale)
{
    const linear_roundoff known = roundoff_of(x);
    const double most = 2.0 * scale * exp(known.share);
    const double share = most / builder->format->largest;
    double largest = known.size + known.floor;
    for (size_t i = 0; i < x->count; i++) {
        double *overflow_share = &builder->overflow_share[x->terms[i].neuron];
        *overflow_share = greater(*overflow_share, share * x->terms[i].size);
        largest = greater(largest, x->terms[i].size);
    }
    charge_overflow_constant(builder, most * largest);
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
        charge_overflow(builder, sum, 1.0);
        charge_overflow_constant(builder, 2.0 * tally->largest);
    }
    return SMALTO_OK;
}

smalto_status builder_sum(linear *sum, network_builder *builder)
{
    void *memory = NULL;
    TRY(builder_take(&memory, builder, builder->term_count + 1, sizeof(linear_term)));
    linear_term *terms = memory;
    bool finite = !builder->infinite && linear_is_finite(builder->constant);
    for (size_t i = 0; i < builder->term_count; i++) {
        terms[i] = builder->terms[i];
        builder->places[terms[i].neuron] = 0;
        finite = finite && linear_is_finite(terms[i].weight);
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
    charge_overflow(builder, x, 1.0);
    return SMALTO_OK;
}

smalto_status builder_constant(linear *out, network_builder *builder, interval real,
                               interval computed, double units)
{
    const float_format *format = builder->format;
    *out = linear_constant(real);
    if (format == NULL || (units == 1.0 && interval_is_point(real) &&
                           linear_is_exactly(computed, real.lo) && format_holds(format, real.lo))) {
        return SMALTO_OK;
    }
    charge_overflow_constant(builder, 2.0 * interval_magnitude(computed));
    return keep_roundoff(out, builder,
                         linear_is_finite(computed)
                             ? roundoff_between(format, real, computed, units)
                             : (linear_roundoff){.share = format->unit});
}

smalto_status builder_reciprocal(linear *out, network_builder *builder, const linear *divisor)
{
    const interval one = interval_point(1.0);
    return builder_constant(out, builder, interval_div(one, divisor->constant),
                            interval_div(one, roundoff_operand(divisor, builder->format)), 1.0);
}

void builder_round_neuron(network_layer *layer, network_builder *builder, size_t index,
                          const linear *value)
{
    roundoff_fill_neuron(layer, index, value, builder->format);
    const bool scales = layer->kind == ACTIVATION_LEAKY_RELU || layer->kind == ACTIVATION_ELU;
    if (builder->format != NULL && scales && fabs(layer->low[index]) > 1.0) {
        charge_overflow(builder, value, fabs(layer->low[index]));
        charge_overflow_constant(builder, 2.0 * fabs(layer->low[index]));
    }
}

smalto_status builder_keep_overflow_shares(network_builder *builder)
{
    network_graph *graph = builder->graph;
    if (builder->real || builder->overflow_format == NULL) {
        return SMALTO_OK;
    }
    if (builder->fixed_overflow_share >= 1.0) {
        return FAIL_INPUT(builder->error,
                          "its constants may overflow in %s, whatever the input. Export it with a "
                          "wider type, or set the controller's \"arithmetic\" to \"real\"",
                          builder->overflow_format->name);
    }
    free(graph->overflow_share);
    graph->overflow_share = network_doubles(graph->neuron_count);
    if (graph->overflow_share == NULL) {
        return FAIL_MEMORY(builder->error);
    }
    for (size_t i = 0; i < graph->neuron_count; i++) {
        graph->overflow_share[i] =
            builder->overflow_share[i] / (1.0 - builder->fixed_overflow_share);
    }
    return SMALTO_OK;
}
