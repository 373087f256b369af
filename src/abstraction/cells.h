/* The cells that tile the initial box, and their totals. */
#ifndef SMALTO_ABSTRACTION_CELLS_H
#define SMALTO_ABSTRACTION_CELLS_H

#include <stdbool.h>
#include <stddef.h>

#include "markov/bounds.h"
#include "system/model.h"

/* What messages call the quantities that are bounded. */
#define CELL_PROBABILITY "a cell's probability of failure"
#define WORST_PROBABILITY "the worst start's probability of failure"
#define MEAN_PROBABILITY "the mean probability of failure"

typedef enum {
    VERDICT_SAFE,
    VERDICT_UNSAFE,
    VERDICT_UNDECIDED
} verdict;

/* "safe", "unsafe" or "undecided". */
const char *verdict_name(verdict judged);

/* Judges bounds on the probability of failure against the model's threshold. */
static inline verdict verdict_of(const model *loop, interval bounds)
{
    if (bounds.hi <= loop->threshold.lo) {
        return VERDICT_SAFE;
    }
    return bounds.lo > loop->threshold.hi ? VERDICT_UNSAFE : VERDICT_UNDECIDED;
}

/* `box` has state_count sides, and `bounds` hold at each of its points. An integer's side runs from
 * its first value to its last. */
typedef void (*cell_visitor)(void *context, const interval *box, interval bounds);

/* Writes the variable_count sides of the initial box, rounded outward. */
void cells_initial_box(interval *box, const model *loop);

/* Whether a side is wide enough to halve. A variable that starts at one value never is. */
bool cells_can_halve(const model *loop, size_t variable, interval side);

/* The low (0) or high (1) half of a side. Those of an integer's side share no value. */
static inline interval cells_half(const model *loop, size_t variable, interval side, size_t half)
{
    const double middle = interval_middle(side);
    if (loop->variables[variable].kind == VARIABLE_INTEGER) {
        const double last = lesser(floor(middle), side.hi - 1.0);
        return half == 0 ? (interval){side.lo, last} : (interval){last + 1.0, side.hi};
    }
    return half == 0 ? (interval){side.lo, middle} : (interval){middle, side.hi};
}

/* The share of the initial box that a cell takes, to a few roundings. */
double cells_share(const model *loop, const interval *box);

/* Whether the cell certainly holds a state of the true initial box. */
bool cells_hold_a_start(const model *loop, const interval *box);

/* Totals over cells. Zero it, add each cell, then close it. */
typedef struct {
    size_t count;
    interval worst;   /* Bounds on the largest probability. */
    interval mean;    /* Bounds on the mean over a uniform start. */
    double volume[3]; /* The share of the initial box with each verdict. */
    double least;     /* The least lower bound. */
} cell_tally;

void cell_tally_add(cell_tally *tally, const model *loop, const interval *box, interval bounds);

/* Widens `mean` by the rounding in its sums. */
void cell_tally_close(cell_tally *tally, const model *loop);

/* A list of cells. A zeroed one is empty. */
typedef struct {
    size_t sides, count;
    interval *boxes;  /* `sides` for each cell. */
    interval *bounds; /* One for each cell. */
} cell_map;

/* A cell_visitor whose context is a map with room for the cell. */
void cell_map_append(void *context, const interval *box, interval bounds);

static inline size_t cell_map_bytes(const cell_map *map)
{
    return map->count * (map->sides + 1) * sizeof(interval);
}

void cell_map_free(cell_map *map);

#endif
