/* A finite Markov chain or decision process whose probabilities may be intervals.
 *
 * In each state a strategy picks a row, and nature then picks a distribution within that row's
 * bounds. It costs 20 bytes a transition, or 12 without intervals. */
#ifndef SMALTO_MARKOV_MDP_H
#define SMALTO_MARKOV_MDP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "markov/name_table.h"

#define MDP_NONE UINT32_MAX

/* The most states, rows or transitions. */
#define MDP_MOST ((uint32_t)INT32_MAX)

/* In a settled row, each true bound is within this relative distance of the stored one, or both
 * are positive and below 2 * DBL_MIN. */
#define MDP_BOUND_ERROR 0x1p-49

/* Bounds that miss a sum of 1 by no more than this are scaled to meet it. */
#define MDP_SUM_TOLERANCE 1e-9

/* A row's bounds are on a grid if all are whole multiples of 1/q, for some q up to this. */
#define MDP_FINEST_GRID UINT64_C(1000000000000000)

enum {
    ROW_POINT = 1, /* It has one distribution: lo = hi. */
    ROW_ROOMY = 2, /* Its lower bounds certainly sum to less than 1. */
    ROW_GRID = 4   /* Its bounds are on a grid, so their sums can be told from 1 exactly. */
};

typedef struct {
    uint32_t *states;
    size_t count, capacity;
} state_list;

/* A zeroed model is empty. */
typedef struct {
    size_t state_count, row_count, transition_count;
    uint32_t *first_row;        /* For each state, and one more. */
    uint32_t *first_transition; /* For each row, and one more. */
    uint8_t *row_flags;
    uint32_t *target; /* A row may name a state more than once. */
    double *lo, *hi;  /* The same array until some transition has an interval. */
    size_t state_capacity, row_capacity, transition_capacity;

    uint32_t longest_row;
    double largest_mass; /* The largest sum of a row's upper bounds. */
    bool has_choices;    /* Some state has several rows. */
    bool has_intervals;  /* Some row has several distributions. */

    name_table labels;
    state_list *labelled; /* For each label. */
    size_t labelled_capacity;
    name_table actions;
    uint32_t *action; /* For each row, NAME_NONE or its name's number. NULL if none has a name. */
} mdp;

/* A view of one row. */
typedef struct {
    const uint32_t *target;
    const double *lo, *hi;
    uint32_t count;
    unsigned flags;
} mdp_row;

static inline mdp_row mdp_row_at(const mdp *self, size_t row)
{
    const uint32_t first = self->first_transition[row];
    return (mdp_row){self->target + first, self->lo + first, self->hi + first,
                     self->first_transition[row + 1] - first, self->row_flags[row]};
}

/* A state's transitions run from this one to that of the next state. */
static inline uint32_t mdp_first_transition(const mdp *self, size_t state)
{
    return self->first_transition[self->first_row[state]];
}

/* To build a model, add each row's transitions and end the row; end each state after its rows, of
 * which it needs one; then settle the model. Each is false if memory ran out or the model would
 * pass MDP_MOST. The bounds satisfy 0 <= lo <= hi <= 1. */
bool mdp_end_row(mdp *self);
bool mdp_end_state(mdp *self);
bool mdp_make_room(mdp *self, bool for_interval); /* The slow path of the next. */

static inline bool mdp_add_transition(mdp *self, uint32_t target, double lo, double hi)
{
    const size_t at = self->transition_count;
    if ((at == self->transition_capacity || (self->hi == self->lo && lo != hi)) &&
        !mdp_make_room(self, lo != hi)) {
        return false;
    }
    self->target[at] = target;
    self->lo[at] = lo;
    self->hi[at] = hi;
    self->transition_count = at + 1;
    return true;
}

/* Readies a model for solving, taking its doubles as exact. Fails if some row holds no
 * distribution. */
smalto_status mdp_settle(mdp *self, smalto_error *error);

/* Settles one row whose bounds were rounded from real numbers, by three roundings at most, and
 * neither down to 0 nor up to 1. On a grid they must have been rounded to nearest. The message
 * says what is wrong with the row, but not which it is. */
smalto_status mdp_settle_row(mdp *self, size_t row, bool on_grid, smalto_error *error);

/* The number of the label, which is added if it is new; NAME_NONE if memory ran out. */
uint32_t mdp_add_label(mdp *self, const char *name, size_t length);

/* Gives a state a label. False if memory ran out. */
bool mdp_mark(mdp *self, uint32_t label, uint32_t state);

/* The states with this label; NULL if there is no such label. */
const state_list *mdp_labelled(const mdp *self, const char *name);

/* Hands the labels and the actions' names to a model that has none. */
void mdp_move_names(mdp *to, mdp *from);

/* Whether rounding hides, of no row, which successors its distributions can reach or avoid. */
bool mdp_has_exact_graph(const mdp *self);

/* "DTMC", "MDP", "interval DTMC" or "interval MDP". */
const char *mdp_kind_name(const mdp *self);

void mdp_free(mdp *self);

#endif
