/* How to walk a cell, and what to do with it next. Any answers leave the bounds sound. */
#ifndef SMALTO_ABSTRACTION_UNROLL_STEER_NEXT_H
#define SMALTO_ABSTRACTION_UNROLL_STEER_NEXT_H

#include "abstraction/cellwise/client.h"
#include "abstraction/unroll/walk.h"

/* A gap that the aim would not notice in the cell. */
double steer_negligible_gap(const cell_terms *terms, const start_cell *cell);
/* As `impatient` in a walk_request. */
bool steer_is_impatient(const start_cell *cell);

typedef struct {
    const walker *walked;
    size_t steps;               /* Its allowance. */
    interval before;            /* The cell's bounds then... */
    const residual_tree *guide; /* ...and its residual tree, or NULL. */
} walk_outcome;

/* For a cell that has just been walked... */
cell_proposal steer_after_walk(const cell_terms *terms, const start_cell *cell, const interval *box,
                               const walk_outcome *outcome);
/* ...and for one that has been bounded from a residual tree with these symbols. */
cell_proposal steer_after_reuse(const cell_terms *terms, const start_cell *cell,
                                const interval *box, const split_scores *scores,
                                const symbol_map *symbols);

/* Whether to replace a residual tree of `before` nodes by its restriction, which has `after`. */
bool steer_replaces(cell_task next, size_t before, size_t after);

#endif
