#include "policy/network/roundoff.h"

/* Covers the rounding of this file's own sums, CANCELLATION, and a result that a runtime rounds to
 * a wider type before it rounds it to the declared one. */
static const double SPARE = 1.0 + 0x1p-10;
/* A size counts as its weight's magnitude unless it is larger by this share. */
static const double CANCELLATION = 0x1p-20;

linear_roundoff roundoff_of(const linear *x)
{
    linear_roundoff known = x->roundoff != NULL ? *x->roundoff : (linear_roundoff){0};
    known.size = greater(known.size, interval_magnitude(x->constant));
    return known;
}

double roundoff_count(roundoff_tally *tally, const float_format *format, const linear *x,
                      const linear *factor, bool joins)
{
    const linear_roundoff operand = roundoff_of(x);
    const linear_roundoff scale = roundoff_of(factor);
    /* What a factor may lose to underflow becomes size, of which at least one unit is charged. */
    double size = scale.size + (scale.floor > 0.0 ? scale.floor / scale.share : 0.0);
    if (format != NULL && scale.size < format->tiny) {
        size += scale.size / format->unit;
    }
    tally->summands++;
    tally->flushes |= format != NULL && lesser(scale.size, operand.size) < format->tiny;
    tally->multiplies |= !linear_equals(factor, 1.0) && !linear_equals(factor, -1.0);
    tally->fixed = greater(tally->fixed, scale.share + (x->count == 0 ? operand.share : 0.0));
    if (x->count > 0) {
        tally->varying++;
        tally->per_term = operand.per_term;
        tally->joined += joins ? operand.share : 0.0;
        tally->nested = greater(tally->nested, joins ? 0.0 : operand.share);
    }
    tally->size += size * operand.size;
    tally->floor += size * operand.floor;
    /* The product and the addition; the operand, and a shift that comes before the product. */
    tally->underflow += 2.0 + 2.0 * size;
    tally->largest = greater(tally->largest, greater(size, operand.size));
    return size;
}

double roundoff_own(const roundoff_tally *tally, const float_format *format)
{
    return format == NULL || tally->summands == 0
               ? 0.0
               : format->unit * (double)(tally->summands - 1 + tally->multiplies);
}

linear_roundoff roundoff_total(const roundoff_tally *tally, const float_format *format)
{
    const double own = roundoff_own(tally, format);
    linear_roundoff total = {.share = tally->nested + tally->joined + tally->fixed + own,
                             .per_term = tally->varying == 1 ? tally->per_term : 0.0,
                             .size = tally->size,
                             .floor = tally->floor};
    if (format != NULL && own > 0.0) {
        total.floor += tally->underflow * format->tiny;
        if (tally->varying > 1 && tally->lone == tally->varying) {
            total.per_term = format->unit;
        }
    }
    return total;
}

linear_roundoff roundoff_between(const float_format *format, interval real, interval computed,
                                 double units)
{
    const double most = interval_magnitude(computed);
    const double reach =
        greater(computed.hi - real.lo, real.hi - computed.lo) + units * format->unit * most;
    /* A large share would spread to every product of a sum, so near 0 the size grows instead. */
    const double widest = 4.0 * FORMAT_FUNCTION_UNITS * format->unit;
    const double size = greater(interval_magnitude(real), reach / widest);
    const bool underflows = interval_abs(computed).lo < 2.0 * format->tiny;
    return (linear_roundoff){.share = size > 0.0 ? greater(reach / size, format->unit) : widest,
                             .size = size,
                             .floor = underflows ? lesser(most, format->tiny) : 0.0};
}

/* Errors are themselves rounded, which makes them grow by at most this factor. */
static double compounding(double share)
{
    return SPARE * (1.0 + 2.0 * expm1(share));
}

interval roundoff_values(const linear *constant)
{
    if (constant->roundoff == NULL) {
        return constant->constant;
    }
    const linear_roundoff known = roundoff_of(constant);
    const double reach = compounding(known.share) * (known.share * known.size + known.floor);
    return isfinite(reach) ? interval_add(constant->constant, (interval){-reach, reach})
                           : interval_whole();
}

interval roundoff_operand(const linear *constant, const float_format *format)
{
    const interval values = roundoff_values(constant);
    return format != NULL && interval_abs(values).lo < format->tiny
               ? interval_hull(values, interval_point(0.0))
               : values;
}

bool roundoff_cancels(const linear *values, size_t count)
{
    for (const linear *value = values; value < values + count; value++) {
        for (size_t k = 0; value->roundoff != NULL && k < value->count; k++) {
            const linear_term term = value->terms[k];
            if (term.size > (1.0 + CANCELLATION) * fabs(interval_middle(term.weight))) {
                return true;
            }
        }
    }
    return false;
}

static void cover_activation(network_layer *layer, activation function, const float_format *format)
{
    double absolute = 0.0;
    double relative = 0.0;
    if (function.kind == ACTIVATION_TANH || function.kind == ACTIVATION_SIGMOID) {
        absolute = FORMAT_FUNCTION_UNITS * format->unit;
    } else if (function.kind == ACTIVATION_ELU) {
        const double lost = fabs(function.low) < format->tiny ? 1.0 : 0.0;
        absolute =
            (FORMAT_FUNCTION_UNITS * format->unit + lost) * fabs(function.low) + format->tiny;
    } else if (function.kind == ACTIVATION_LEAKY_RELU && function.low != 0.0 &&
               fabs(function.low) != 1.0) {
        /* The slope is rounded, and so is its product. */
        absolute = format->tiny;
        relative = fabs(function.low) < format->tiny ? 1.0 : 3.0 * format->unit;
    } else if (function.kind == ACTIVATION_CLIP &&
               !(format_holds(format, function.low) && format_holds(format, function.high))) {
        absolute = format->tiny;
        relative = 2.0 * format->unit;
    }
    layer->activation_error = greater(layer->activation_error, SPARE * absolute);
    layer->activation_share = greater(layer->activation_share, SPARE * relative);
}

void roundoff_fill_neuron(network_layer *layer, size_t index, const linear *value,
                          const float_format *format)
{
    if (format != NULL) {
        cover_activation(layer, network_activation(layer, index), format);
    }
    if (value->roundoff == NULL) {
        return;
    }
    const linear_roundoff known = roundoff_of(value);
    const double growth = compounding(known.share);
    const double additions = value->count > 0 ? (double)(value->count - 1) : 0.0;
    layer->rounds = true;
    layer->share[index] = growth * (known.share - additions * known.per_term);
    layer->addition_share[index] = growth * known.per_term;
    layer->additions[index] = additions;
    layer->bias_size[index] = known.size;
    layer->bias_error[index] = add_up(layer->bias_error[index], growth * known.floor);
    for (size_t k = 0; layer->cancels && k < value->count; k++) {
        const size_t source = value->terms[k].neuron - layer->source;
        layer->sizes[source * layer->padded + index] = value->terms[k].size;
    }
}
