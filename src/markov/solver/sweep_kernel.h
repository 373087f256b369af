/* The body of a sweep_kernel. The including file first defines KERNEL (attributes), WIDTH, the type
 * `lanes` and the lanes_* operations; a partial load leaves the other lanes 0.
 *
 * Each row's value is the least of the function g that row.c describes. */
#ifndef SMALTO_MARKOV_SOLVER_SWEEP_KERNEL_H
#define SMALTO_MARKOV_SOLVER_SWEEP_KERNEL_H

#include "markov/solver/row.h"
#include "markov/solver/sweep.h"
#include "numeric/rounding.h"

enum {
    SHORT_CHUNKS = WIDTH > 4 ? 2 : 4, /* A row of at most this many vectors needs no search. */
    MOST_MOVES = 12,                  /* Of the pivot, before the general search takes over. */
    PREFETCH_AHEAD = 256              /* Transitions. */
};

KERNEL uint32_t chunk_size(uint32_t count, uint32_t at)
{
    return count - at < WIDTH ? count - at : WIDTH;
}

KERNEL double point_row(mdp_row row, const double *value)
{
    lanes sum = lanes_all(0.0);
    for (uint32_t at = 0; at < row.count; at += WIDTH) {
        const uint32_t size = chunk_size(row.count, at);
        sum = lanes_fma(lanes_load(row.lo + at, size), lanes_gather(value, row.target + at, size),
                        sum);
    }
    return lanes_sum(sum);
}

/* Tries every value as the pivot, one to a lane, which takes no branch. It writes
 * g(z) = sum of lo * v + sum of (hi - lo) * max(v, z) + (1 - sum of hi) * z. */
KERNEL double short_row(mdp_row row, const double *value, const uint32_t chunks)
{
    double widths[SHORT_CHUNKS * WIDTH];
    lanes z[SHORT_CHUNKS];
    lanes g[SHORT_CHUNKS];
    lanes base = lanes_all(0.0);
    lanes total = lanes_all(0.0);
#pragma GCC unroll 4
    for (uint32_t c = 0; c < chunks; c++) {
        const uint32_t at = c * WIDTH;
        const uint32_t size = c + 1 < chunks ? WIDTH : row.count - at;
        const lanes lo = lanes_load(row.lo + at, size);
        const lanes hi = lanes_load(row.hi + at, size);
        z[c] = lanes_gather(value, row.target + at, size);
        g[c] = lanes_all(0.0);
        lanes_store(widths + at, hi - lo);
        base = lanes_fma(lo, z[c], base);
        total += hi;
    }
    for (uint32_t i = 0; i < row.count; i++) {
        const lanes v = lanes_all(value[row.target[i]]);
        const lanes width = lanes_all(widths[i]);
#pragma GCC unroll 4
        for (uint32_t c = 0; c < chunks; c++) {
            g[c] = lanes_fma(width, lanes_max(v, z[c]), g[c]);
        }
    }
    const lanes rest = lanes_all(1.0 - lanes_sum(total));
    lanes least = lanes_fma(rest, z[0], g[0]);
#pragma GCC unroll 4
    for (uint32_t c = 1; c < chunks; c++) {
        least = lanes_min(least, lanes_fma(rest, z[c], g[c]));
    }
    return lanes_sum(base) + lanes_least(least);
}

/* g at z; the weights' sum just above z and just below it; and the nearest values on each side,
 * which are 2 and -2 if there are none. */
typedef struct {
    double g, right, left, above, below;
} probe;

typedef struct {
    lanes sum, right, left, above, below;
} probe_lanes;

KERNEL void probe_chunk(probe_lanes *all, lanes z, lanes v, lanes lo, lanes hi)
{
    const lanes weight = lanes_if_greater(v, z, hi, lo);
    all->sum = lanes_fma(weight, v - z, all->sum);
    all->right += weight;
    all->left += lanes_if_greater(z, v, lo, hi);
    all->above = lanes_if_greater(v, z, lanes_min(all->above, v), all->above);
    all->below = lanes_if_greater(z, v, lanes_max(all->below, v), all->below);
}

KERNEL probe probe_at(mdp_row row, const double *values, double pivot)
{
    const lanes z = lanes_all(pivot);
    probe_lanes all = {.above = lanes_all(2.0), .below = lanes_all(-2.0)};
    uint32_t at = 0;
    for (; at + WIDTH <= row.count; at += WIDTH) {
        probe_chunk(&all, z, lanes_load(values + at, WIDTH), lanes_load(row.lo + at, WIDTH),
                    lanes_load(row.hi + at, WIDTH));
    }
    if (at < row.count) {
        probe_chunk(&all, z, lanes_load(values + at, WIDTH),
                    lanes_load(row.lo + at, row.count - at),
                    lanes_load(row.hi + at, row.count - at));
    }
    return (probe){pivot + lanes_sum(all.sum), lanes_sum(all.right), lanes_sum(all.left),
                   lanes_least(all.above), -lanes_least(-all.below)};
}

KERNEL void gather_row(double *values, mdp_row row, const double *value)
{
    for (uint32_t at = 0; at < row.count; at += WIDTH) {
        __builtin_prefetch(row.lo + at + PREFETCH_AHEAD);
        __builtin_prefetch(row.hi + at + PREFETCH_AHEAD);
        __builtin_prefetch(row.target + at + PREFETCH_AHEAD);
        lanes_store(values + at, lanes_gather(value, row.target + at, chunk_size(row.count, at)));
    }
    /* The spare lanes repeat a value, so that they offer no pivot of their own. */
    lanes_store(values + row.count, lanes_all(values[0]));
}

KERNEL uint32_t position_of(const double *values, double z)
{
    for (uint32_t at = 0;; at += WIDTH) {
        const unsigned equal = lanes_equal(lanes_load(values + at, WIDTH), lanes_all(z));
        if (equal != 0) {
            return at + (uint32_t)__builtin_ctz(equal);
        }
    }
}

/* Walks from the last sweep's pivot, which seldom moves far. */
KERNEL double long_row(mdp_row row, const double *value, uint32_t *pivot, double *values)
{
    gather_row(values, row, value);
    double z = values[*pivot];
    for (int moves = 0; moves < MOST_MOVES; moves++) {
        const probe seen = probe_at(row, values, z);
        if (seen.right > 1.0 && seen.above < 2.0) {
            z = seen.above;
        } else if (seen.left < 1.0 && seen.below > -2.0) {
            z = seen.below;
        } else {
            if (moves > 0) {
                *pivot = position_of(values, z);
            }
            return seen.g;
        }
    }
    return row_bound(row, value, true, SIDE_UPPER, pivot);
}

KERNEL double any_row(mdp_row row, const double *value, uint32_t *pivot, double *scratch)
{
    __builtin_prefetch(row.lo + PREFETCH_AHEAD);
    __builtin_prefetch(row.hi + PREFETCH_AHEAD);
    __builtin_prefetch(row.target + PREFETCH_AHEAD);
    if (row.count == 1) {
        return value[row.target[0]];
    }
    if (row.flags & ROW_POINT) {
        return point_row(row, value);
    }
    if (row.count <= WIDTH) {
        return short_row(row, value, 1);
    }
    if (row.count <= 2 * WIDTH) {
        return short_row(row, value, 2);
    }
    if (row.count > SHORT_CHUNKS * WIDTH) {
        return long_row(row, value, pivot, scratch);
    }
    return row.count <= 3 * WIDTH ? short_row(row, value, SHORT_CHUNKS - 1)
                                  : short_row(row, value, SHORT_CHUNKS);
}

KERNEL bool sweep_states(const sweep_task *given, size_t first, size_t end, double *scratch)
{
    /* Copies, which the compiler knows that no store changes. */
    const sweep_task task = *given;
    const mdp model = *task.model;
    const double sign = task.strategy_max ? 1.0 : -1.0;
    bool changed = false;
    for (size_t state = first; state < end; state++) {
        if (task.role[state] & ROLE_AVOID) {
            continue;
        }
        const uint32_t first_row = model.first_row[state];
        double best = -INFINITY;
        uint32_t choice = 0;
        for (uint32_t row = first_row; row < model.first_row[state + 1]; row++) {
            const double worth =
                sign * any_row(mdp_row_at(&model, row), task.value, &task.pivots[row], scratch);
            choice += (row - first_row - choice) & -(uint32_t)(worth > best);
            best = greater(worth, best);
        }
        /* Adding and taking away 2^-400 clears values that would later be slow subnormals. */
        const double cleared = (sign * best + 0x1p-400) - 0x1p-400;
        const double next = lesser(greater(cleared, task.least), task.least + 1.0);
        changed |= next != task.value[state];
        task.next[state] = next;
        if (task.choice != NULL) {
            task.choice[state] = choice;
        }
    }
    return changed;
}

#endif
