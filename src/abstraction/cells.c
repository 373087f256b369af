#include "abstraction/cells.h"

#include <stdlib.h>

const char *verdict_name(verdict judged)
{
    static const char *const names[] = {"safe", "unsafe", "undecided"};
    return names[judged];
}

static interval initial_side(const model_variable *variable)
{
    const interval side = {variable->low.lo, variable->high.hi};
    return variable->kind == VARIABLE_INTEGER ? (interval){ceil(side.lo), floor(side.hi)} : side;
}

void cells_initial_box(interval *box, const model *loop)
{
    for (size_t i = 0; i < loop->variable_count; i++) {
        box[i] = initial_side(&loop->variables[i]);
    }
}

static bool has_one_value(const model_variable *variable)
{
    return variable->low.lo == variable->high.lo && variable->low.hi == variable->high.hi;
}

bool cells_can_halve(const model *loop, size_t variable, interval side)
{
    if (loop->variables[variable].kind == VARIABLE_INTEGER) {
        return side.lo < side.hi;
    }
    const interval whole = initial_side(&loop->variables[variable]);
    const double least =
        0x1p-48 * greater(interval_magnitude(side), 0.5 * whole.hi - 0.5 * whole.lo);
    return !has_one_value(&loop->variables[variable]) &&
           side.hi - side.lo > greater(least, 0x1p-900);
}

double cells_share(const model *loop, const interval *box)
{
    double share = 1.0;
    for (size_t i = 0; i < loop->state_count; i++) {
        const interval whole = initial_side(&loop->variables[i]);
        if (box[i].lo == whole.lo && box[i].hi == whole.hi) {
            continue;
        }
        /* Halves, so that no width overflows. */
        const double count = loop->variables[i].kind == VARIABLE_INTEGER ? 0.5 : 0.0;
        share *=
            (0.5 * box[i].hi - 0.5 * box[i].lo + count) / (0.5 * whole.hi - 0.5 * whole.lo + count);
    }
    return share;
}

bool cells_hold_a_start(const model *loop, const interval *box)
{
    for (size_t i = 0; i < loop->state_count; i++) {
        const model_variable *variable = &loop->variables[i];
        const interval whole = initial_side(variable);
        const bool reaches_up = box[i].hi >= variable->low.hi || box[i].hi >= whole.hi;
        const bool reaches_down = box[i].lo <= variable->high.lo || box[i].lo <= whole.lo;
        if (!reaches_up || !reaches_down) {
            return false;
        }
    }
    return true;
}

void cell_tally_add(cell_tally *tally, const model *loop, const interval *box, interval bounds)
{
    const double share = cells_share(loop, box);
    bounds_check(bounds, CELL_PROBABILITY);
    tally->least = tally->count == 0 ? bounds.lo : lesser(tally->least, bounds.lo);
    tally->count++;
    tally->worst.hi = greater(tally->worst.hi, bounds.hi);
    if (bounds.lo > tally->worst.lo && cells_hold_a_start(loop, box)) {
        tally->worst.lo = bounds.lo;
    }
    tally->mean.lo += share * bounds.lo;
    tally->mean.hi += share * bounds.hi;
    tally->volume[verdict_of(loop, bounds)] += share;
}

/* At most the share of the outward-rounded initial box that the true one takes. */
static double true_share(const model *loop)
{
    double share = 1.0;
    for (size_t i = 0; i < loop->state_count; i++) {
        const model_variable *variable = &loop->variables[i];
        const interval low = variable->low;
        const interval high = variable->high;
        /* Cells never cut a side that cannot be halved, so their bounds hold all along it. */
        if (variable->kind == VARIABLE_REAL && cells_can_halve(loop, i, initial_side(variable))) {
            const double inner = greater(add_down(high.lo, -low.hi), 0.0);
            share = mul_down(share, div_down(inner, add_up(high.hi, -low.lo)));
        }
    }
    return share;
}

void cell_tally_close(cell_tally *tally, const model *loop)
{
    const double rounding =
        (double)(tally->count + 8 * loop->state_count + 8) * (2.0 * ROUNDING_UNIT);
    /* What underflow can have dropped from a sum. */
    const double dust = 0x1p-960;
    const double share = true_share(loop);
    const double lo = tally->mean.lo * (1.0 - rounding) - add_up(1.0, -share) * tally->worst.hi;
    const double hi = greater(tally->mean.hi, dust) * (1.0 + rounding);
    tally->mean.lo = greater(lo < dust ? 0.0 : lo * (1.0 - rounding), tally->least);
    tally->mean.hi = share > 0.0 ? lesser(div_up(hi, share), tally->worst.hi) : tally->worst.hi;
    /* So that one verdict everywhere reads as exactly 1. */
    const double total = tally->volume[0] + tally->volume[1] + tally->volume[2];
    /* The cells tile the initial box. */
    (void)INVARIANT(fabs(total - 1.0) <= 1e-6 + rounding);
    bounds_check(tally->mean, MEAN_PROBABILITY);
    for (size_t i = 0; i < 3 && total > 0.0; i++) {
        tally->volume[i] /= total;
    }
}

void cell_map_append(void *context, const interval *box, interval bounds)
{
    cell_map *map = context;
    memcpy(map->boxes + map->count * map->sides, box, map->sides * sizeof *box);
    map->bounds[map->count++] = bounds;
}

void cell_map_free(cell_map *map)
{
    free(map->boxes);
    free(map->bounds);
    *map = (cell_map){0};
}
