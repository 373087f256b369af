/* For any z, the largest expectation is at most
 *
 *     g(z) = z + sum of (v > z ? hi : lo) * (v - z),
 *
 * and it equals the least g(z), which is at one of the values v: the pivot. g is convex, with the
 * slope 1 - (the sum of those weights). A least expectation is minus the largest one of -v. */
#include "markov/solver/row.h"

#include <math.h>

#include "markov/mass.h"

/* Covers underflow in the products, and bounds that are stored as DBL_MIN. */
static const double TINY = 0x1p-980;

/* The terms of g at z, for the values times a sign. */
typedef struct {
    double z;
    double sum, size;       /* Of the terms, and of their magnitudes. */
    double right, left;     /* The weights' sum just above z, and just below it. */
    double least, greatest; /* Of the values. */
} row_terms;

static double relative_error(mdp_row row)
{
    return MDP_BOUND_ERROR + ((double)row.count + 8.0) * 1.01 * ROUNDING_UNIT;
}

static row_terms terms_at(mdp_row row, const double *value, double sign, double z)
{
    row_terms terms = {.z = z, .least = z, .greatest = z};
    for (uint32_t i = 0; i < row.count; i++) {
        const double v = sign * value[row.target[i]];
        const double bounds[2] = {row.lo[i], row.hi[i]};
        const double weight = bounds[v > z];
        const double term = weight * (v - z);
        terms.sum += term;
        terms.size += fabs(term);
        terms.right += weight;
        terms.left += bounds[v >= z];
        terms.least = lesser(terms.least, v);
        terms.greatest = greater(terms.greatest, v);
    }
    return terms;
}

/* A position whose value lies strictly between the two, or MDP_NONE. The choice is scrambled so
 * that a search takes logarithmically many passes whatever the order of the values. */
static uint32_t pick_between(mdp_row row, const double *value, double sign, double from, double to)
{
    uint32_t picked = MDP_NONE;
    uint32_t priority = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        const double v = sign * value[row.target[i]];
        const uint32_t mine = (i + 1) * UINT32_C(2654435761);
        const bool better = (v > from) & (v < to) & (mine >= priority);
        picked = better ? i : picked;
        priority = better ? mine : priority;
    }
    return picked;
}

static row_terms terms_at_pivot(mdp_row row, const double *value, double sign, uint32_t *pivot)
{
    /* Among tied pivots, that with the least value keeps the digits of a small result. */
    const double level = 1.0 + sign * relative_error(row);
    double from = -INFINITY;
    double to = INFINITY;
    for (;;) {
        const row_terms terms = terms_at(row, value, sign, sign * value[row.target[*pivot]]);
        if (terms.right > level && terms.z < terms.greatest) {
            from = terms.z;
        } else if (terms.left < level && terms.z > terms.least) {
            to = terms.z;
        } else {
            return terms;
        }
        const uint32_t next = pick_between(row, value, sign, from, to);
        if (next == MDP_NONE) {
            return terms;
        }
        *pivot = next;
    }
}

/* Gives the least value all the mass that the others' lower or upper bounds leave. That is exact
 * for a single distribution, and otherwise loose but free of cancellation. */
static double bound_from_least(mdp_row row, const double *value, bound_side side)
{
    double least = INFINITY;
    double greatest = -INFINITY;
    for (uint32_t i = 0; i < row.count; i++) {
        if (row.hi[i] > 0.0) {
            least = lesser(least, value[row.target[i]]);
            greatest = greater(greatest, value[row.target[i]]);
        }
    }
    if (least == greatest) {
        return least;
    }
    const double *weight = side == SIDE_UPPER ? row.hi : row.lo;
    double sum = 0.0;
    for (uint32_t i = 0; i < row.count; i++) {
        sum += weight[i] * (value[row.target[i]] - least);
    }
    const double error = sum * relative_error(row) + TINY;
    return side == SIDE_UPPER ? lesser(add_up(least, sum + error), greatest)
                              : greater(add_down(least, sum - error), least);
}

double row_bound(mdp_row row, const double *value, bool nature_max, bound_side side,
                 uint32_t *pivot)
{
    if (row.flags & ROW_POINT) {
        return bound_from_least(row, value, side);
    }
    const double sign = nature_max ? 1.0 : -1.0;
    const row_terms terms = terms_at_pivot(row, value, sign, pivot);
    const double relative = relative_error(row);
    const double error = terms.size * relative + TINY;
    if (nature_max == (side == SIDE_UPPER)) {
        return sign * lesser(add_up(terms.z, terms.sum + error), terms.greatest) + 0.0;
    }
    /* If rounding hides a slope's sign, g may still fall, but only at that slope. */
    const double fall =
        greater(terms.right * (1.0 + relative) - 1.0, 0.0) * (terms.greatest - terms.z) +
        greater(1.0 - terms.left * (1.0 - relative), 0.0) * (terms.z - terms.least);
    const double slack = (error + fall) * (1.0 + 8.0 * ROUNDING_UNIT);
    const double bound = sign * greater(add_down(terms.z, terms.sum - slack), terms.least) + 0.0;
    if (fall == 0.0) {
        return bound;
    }
    const double plain = bound_from_least(row, value, side);
    return side == SIDE_UPPER ? lesser(bound, plain) : greater(bound, plain);
}

double row_bound_near_zero(mdp_row row, const double *value, bool nature_max, bound_side side)
{
    if (!(row.flags & ROW_POINT)) {
        uint32_t pivot = 0;
        return row_bound(row, value, nature_max, side, &pivot);
    }
    const row_terms terms = terms_at(row, value, 1.0, 0.0);
    const double error = terms.size * relative_error(row) + TINY;
    return side == SIDE_UPPER ? add_up(terms.sum, error) : add_down(terms.sum, -error);
}

double state_bound(const mdp *model, const solve_goal *goal, size_t state, const double *value,
                   bound_side side, uint32_t *pivots, uint32_t *choice)
{
    const uint32_t first = model->first_row[state];
    double best = 0.0;
    for (uint32_t row = first; row < model->first_row[state + 1]; row++) {
        const double bound =
            row_bound(mdp_row_at(model, row), value, goal->nature_max, side, &pivots[row]);
        if (row == first || (goal->strategy_max ? bound > best : bound < best)) {
            best = bound;
            *choice = row - first;
        }
    }
    return best;
}

bool row_can_stay(mdp_row row, const uint32_t *group, uint32_t inside, certainty how)
{
    mass room = {0};
    bool whole = false;
    bool leaks = false;
    for (uint32_t i = 0; i < row.count; i++) {
        if (group[row.target[i]] == inside) {
            mass_add(&room, row.hi[i]);
            whole |= row.hi[i] == 1.0;
        } else if (row.lo[i] > 0.0) {
            return false;
        } else {
            leaks |= row.hi[i] > 0.0;
        }
    }
    if (!leaks || whole || mass_above_one(room)) {
        return true;
    }
    return !mass_below_one(room) && (how == POSSIBLY || (row.flags & ROW_GRID));
}

bool row_must_stay(mdp_row row, const uint32_t *group, uint32_t inside)
{
    for (uint32_t i = 0; i < row.count; i++) {
        if (group[row.target[i]] != inside && row.hi[i] > 0.0) {
            return false;
        }
    }
    return true;
}
