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
    SHORT_CHUNKS = WIDTH > 4 ? 2 : 4, /* The most vectors in a short row. */
    POSITION_BITS = 4,                /* Enough for a position in a short row. */
    POSITION_MASK = (1 << POSITION_BITS) - 1,
    MOST_MOVES = 48, /* Of a long row's pivot, before the general search takes over. */
    BATCH_ROWS = 32,
    GATHER_STRIDE = 16,
    PREFETCH_AHEAD = 512 /* Transitions. */
};

KERNEL void prefetch_bounds(mdp_row row, uint32_t at)
{
    __builtin_prefetch(row.lo + at + PREFETCH_AHEAD);
    __builtin_prefetch(row.hi + at + PREFETCH_AHEAD);
}

KERNEL uint32_t chunk_size(uint32_t count, uint32_t at)
{
    return count - at < WIDTH ? count - at : WIDTH;
}

KERNEL double point_row(mdp_row row, const double *values)
{
    lanes sum = lanes_all(0.0);
    for (uint32_t at = 0; at < row.count; at += WIDTH) {
        sum = lanes_fma(lanes_load(row.lo + at, chunk_size(row.count, at)),
                        lanes_load(values + at, WIDTH), sum);
    }
    return lanes_sum(sum);
}

/* A short row keeps a memo: its pivot's position, and above that a bit for each successor that
 * gets more than its lower bound. While the values keep to their sides of the pivot, the memo stays
 * optimal and the weights need no adding up. False if they have not. */
KERNEL bool follow_memo(double *worth, mdp_row row, const double *values, uint32_t memo,
                        const uint32_t chunks)
{
    const double z = values[memo & POSITION_MASK];
    const uint32_t favoured = memo >> POSITION_BITS;
    lanes sum = lanes_all(0.0);
    uint32_t above = 0;
    uint32_t below = 0;
#pragma GCC unroll 4
    for (uint32_t c = 0; c < chunks; c++) {
        const uint32_t at = c * WIDTH;
        const uint32_t size = c + 1 < chunks ? WIDTH : row.count - at;
        const lanes v = lanes_load(values + at, WIDTH);
        const lanes weight = lanes_pick(favoured >> at, lanes_load(row.hi + at, size),
                                        lanes_load(row.lo + at, size));
        prefetch_bounds(row, at);
        sum = lanes_fma(weight, v - lanes_all(z), sum);
        above |= lanes_greater(v, lanes_all(z)) << at;
        below |= lanes_greater(lanes_all(z), v) << at;
    }
    *worth = z + lanes_sum(sum);
    return ((below & favoured) | (above & ~favoured & ((1U << row.count) - 1))) == 0 && memo != 0;
}

/* Compares all pairs of successors, which takes no branch. Each value's last bits are replaced by
 * its position, so that none are tied. */
KERNEL uint32_t make_memo(mdp_row row, const double *values, const uint32_t chunks)
{
    lanes keys[SHORT_CHUNKS];
    lanes ahead[SHORT_CHUNKS]; /* The widths of the successors that are better than each. */
    lanes floors = lanes_all(0.0);
#pragma GCC unroll 4
    for (uint32_t c = 0; c < chunks; c++) {
        const uint32_t at = c * WIDTH;
        const lane_bits cleared = (lane_bits)lanes_load(values + at, WIDTH) & ~POSITION_MASK;
        keys[c] = (lanes)(cleared | (LANE_NUMBERS + at));
        ahead[c] = lanes_all(0.0);
        floors += lanes_load(row.lo + at, c + 1 < chunks ? WIDTH : row.count - at);
    }
    for (uint32_t i = 0; i < row.count; i++) {
        const lanes key =
            lanes_all(double_from_bits((double_bits(values[i]) & ~(uint64_t)POSITION_MASK) | i));
        const lanes width = lanes_all(row.hi[i] - row.lo[i]);
#pragma GCC unroll 4
        for (uint32_t c = 0; c < chunks; c++) {
            ahead[c] = lanes_if_greater(key, keys[c], ahead[c] + width, ahead[c]);
        }
    }
    const lanes spare = lanes_all(greater(1.0 - lanes_sum(floors), 0.0));
    uint32_t favoured = 0;
    lanes last = lanes_all(2.0);
#pragma GCC unroll 4
    for (uint32_t c = 0; c < chunks; c++) {
        favoured |= (~lanes_greater(ahead[c], spare) & ((1U << WIDTH) - 1)) << c * WIDTH;
        favoured &= (1U << row.count) - 1;
        last = lanes_pick(favoured >> c * WIDTH, lanes_min(last, keys[c]), last);
    }
    return favoured << POSITION_BITS | (uint32_t)(double_bits(lanes_least(last)) & POSITION_MASK);
}

KERNEL double short_row(mdp_row row, const double *values, uint32_t *memo, const uint32_t chunks)
{
    double worth;
    if (__builtin_expect(!follow_memo(&worth, row, values, *memo, chunks), 0)) {
        *memo = make_memo(row, values, chunks);
        follow_memo(&worth, row, values, *memo, chunks);
    }
    return worth;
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
        prefetch_bounds(row, at);
        probe_chunk(&all, z, lanes_load(values + at, WIDTH), lanes_load(row.lo + at, WIDTH),
                    lanes_load(row.hi + at, WIDTH));
    }
    if (at < row.count) {
        /* The spare lanes repeat the pivot, so that they offer none of their own. */
        const lanes hi = lanes_load(row.hi + at, row.count - at);
        const lanes v = lanes_if_greater(hi, lanes_all(0.0), lanes_load(values + at, WIDTH), z);
        probe_chunk(&all, z, v, lanes_load(row.lo + at, row.count - at), hi);
    }
    return (probe){pivot + lanes_sum(all.sum), lanes_sum(all.right), lanes_sum(all.left),
                   lanes_least(all.above), -lanes_least(-all.below)};
}

/* The position of a value from `least` to `most`, of which there must be one. */
KERNEL uint32_t find_between(const double *values, uint32_t count, uint32_t start, double least,
                             double most)
{
    for (uint32_t at = start;; at = at + WIDTH < count ? at + WIDTH : 0) {
        const lanes v = lanes_load(values + at, WIDTH);
        const uint32_t outside =
            lanes_greater(lanes_all(least), v) | lanes_greater(v, lanes_all(most));
        const uint32_t offset = (uint32_t)__builtin_ctz(~outside);
        if (offset < chunk_size(count, at)) {
            return at + offset;
        }
    }
}

/* Starts from the last sweep's pivot, which seldom moves far. It walks where the weights' sum is
 * close, and otherwise jumps to any value that may still be the pivot. */
KERNEL double long_row(mdp_row row, const double *values, const double *value, uint32_t *pivot)
{
    double z = values[*pivot];
    double least = -2.0;
    double most = 2.0;
    for (uint32_t moves = 0; moves < MOST_MOVES; moves++) {
        const probe seen = probe_at(row, values, z);
        if (seen.right > 1.0 && seen.above < 2.0) {
            z = least = seen.above;
        } else if (seen.left < 1.0 && seen.below > -2.0) {
            z = most = seen.below;
        } else {
            *pivot = moves > 0 ? find_between(values, row.count, 0, z, z) : *pivot;
            return seen.g;
        }
        if (least > most) {
            break;
        }
        const double miss = greater(seen.right - 1.0, 1.0 - seen.left);
        if (moves >= 2 && miss * row.count > 2.0) {
            const uint32_t start =
                (uint32_t)((uint64_t)(moves * UINT32_C(2654435761)) * row.count >> 32);
            z = values[find_between(values, row.count, start, least, most)];
        }
    }
    return row_bound(row, value, true, SIDE_UPPER, pivot);
}

KERNEL double any_row(mdp_row row, const double *values, const double *value, uint32_t *memo)
{
    if (row.flags & ROW_POINT) {
        return row.count == 1 ? values[0] : point_row(row, values);
    }
    if (row.count <= WIDTH) {
        return short_row(row, values, memo, 1);
    }
    if (row.count <= 2 * WIDTH) {
        return short_row(row, values, memo, 2);
    }
    if (row.count > SHORT_CHUNKS * WIDTH) {
        return long_row(row, values, value, memo);
    }
    return row.count <= 3 * WIDTH ? short_row(row, values, memo, SHORT_CHUNKS - 1)
                                  : short_row(row, values, memo, SHORT_CHUNKS);
}

/* Copies the successors' values side by side. Plain loads beat the gather instructions. */
KERNEL void gather(double *values, const uint32_t *target, size_t count, const double *value)
{
    size_t at = 0;
    for (; at + GATHER_STRIDE <= count; at += GATHER_STRIDE) {
        __builtin_prefetch(target + at + PREFETCH_AHEAD);
#pragma GCC unroll 16
        for (size_t i = 0; i < GATHER_STRIDE; i++) {
            values[at + i] = value[target[at + i]];
        }
    }
    for (; at < count; at++) {
        values[at] = value[target[at]];
    }
    lanes_store(values + count, lanes_all(values[0]));
}

/* Writes the worth of a batch of rows that starts at `first` and stops by `end`, and returns where
 * it stops. */
KERNEL uint32_t sweep_rows(double *worth, const sweep_task *task, uint32_t first, uint32_t end,
                           double *scratch)
{
    /* A copy, which the compiler knows that no store changes. */
    const mdp copy = *task->model;
    const mdp *model = &copy;
    const uint32_t start = model->first_transition[first];
    uint32_t stop = end - first > BATCH_ROWS ? first + BATCH_ROWS : end;
    while (stop - first > 1 && model->first_transition[stop] - start > SWEEP_BATCH) {
        stop = first + (stop - first) / 2;
    }
    gather(scratch, model->target + start, model->first_transition[stop] - start, task->value);
    for (uint32_t row = first; row < stop; row++) {
        worth[row - first] =
            any_row(mdp_row_at(model, row), scratch + (model->first_transition[row] - start),
                    task->value, &task->memos[row]);
    }
    return stop;
}

/* Steps states none of which is fixed. */
KERNEL bool sweep_open_states(const sweep_task *task, size_t first, size_t end, double *scratch)
{
    const uint32_t *first_row = task->model->first_row;
    const double sign = task->strategy_max ? 1.0 : -1.0;
    const double least = task->least;
    double worth[BATCH_ROWS];
    uint32_t batch_start = 0;
    uint32_t batch_end = first_row[first];
    bool changed = false;
    for (size_t state = first; state < end; state++) {
        double best = -INFINITY;
        uint32_t choice = 0;
        for (uint32_t row = first_row[state]; row < first_row[state + 1]; row++) {
            if (row == batch_end) {
                batch_start = row;
                batch_end = sweep_rows(worth, task, row, first_row[end], scratch);
            }
            /* The rows are consecutive, so the batch holds this one. */
            /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
            const double offered = sign * worth[row - batch_start];
            choice += (row - choice) & -(uint32_t)(offered > best);
            best = greater(offered, best);
        }
        /* Adding and taking away 2^-400 clears values that would later be slow subnormals. */
        const double cleared = (sign * best + 0x1p-400) - 0x1p-400;
        const double next = lesser(greater(cleared, least), least + 1.0);
        changed |= next != task->value[state];
        task->next[state] = next;
        if (task->choice != NULL) {
            task->choice[state] = choice - first_row[state];
        }
    }
    return changed;
}

KERNEL bool sweep_states(const sweep_task *task, size_t first, size_t end, double *scratch)
{
    bool changed = false;
    while (first < end) {
        size_t stop = first;
        while (stop < end && !(task->role[stop] & ROLE_AVOID)) {
            stop++;
        }
        changed |= sweep_open_states(task, first, stop, scratch);
        first = stop + 1;
    }
    return changed;
}

#endif
