#include "abstraction/unroll/influence.h"

/* A set is loose once a variable is this many times as wide as at the start, while the cell's own
 * symbols explain less than this share of any variable. */
static const double LOOSE_GROWTH = 4.0;
static const double LOOSE_SHARE = 0.15;

/* Returns the share of the form's width that the sides explain together. */
static double add_form(double *influence, const symbol_map *symbols, const affine *form,
                       double weight)
{
    const double width = form != NULL ? form->range.hi - form->range.lo : 0.0;
    if (!(width > 0.0 && width < INFINITY)) {
        return 0.0;
    }
    const double unit = 2.0 / width;
    double sum = 0.0;
    for (size_t j = 0; j < symbols->count && j < form->count; j++) {
        const double share = unit * fabs(form->term[j]);
        influence[symbols->side[j]] += weight * share;
        sum += share;
    }
    return sum;
}

bool influence_add(double *influence, const symbol_map *symbols, const model *loop,
                   const state_set *runs, double weight)
{
    const affine *const *state = state_set_forms(runs);
    double explained = 0.0;
    bool large = false;
    for (size_t i = 0; i < loop->state_count; i++) {
        const double start = loop->variables[i].high.hi - loop->variables[i].low.lo;
        const double width = state[i]->range.hi - state[i]->range.lo;
        explained = greater(explained, add_form(influence, symbols, state[i], weight));
        large = large || (start > 0.0 && width > LOOSE_GROWTH * start);
    }
    /* Most error comes from relaxing the network, so the sides that it reads count most. */
    size_t count = 0;
    const affine *const *outputs = state_set_outputs(runs, loop, &count);
    for (size_t i = 0; i < count; i++) {
        add_form(influence, symbols, outputs[i],
                 2.0 * weight * (double)loop->state_count / (double)count);
    }
    return large && explained < LOOSE_SHARE && loop->noise_count == 0;
}
