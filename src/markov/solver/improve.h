/* Strategy iteration on one strongly connected component, in high precision and without proof.
 *
 * Every node leaks a little weight to a value beyond the side's bound: -LEAK_SHIFT or 2. So all
 * strategies are absorbed, and the solution misses being a fixed point of the real model by a
 * margin on the safe side. For the upper side, an end component is one node. */
#ifndef SMALTO_MARKOV_SOLVER_IMPROVE_H
#define SMALTO_MARKOV_SOLVER_IMPROVE_H

#include "markov/solver/eliminate.h"
#include "markov/solver/ends.h"
#include "markov/solver/row.h"

/* A row, or for an end component a transition by which nature lets a run out. */
typedef struct {
    uint32_t row, direct; /* One is MDP_NONE. */
    size_t first_share;   /* Where the row's distribution starts in `shares`. */
} option;

typedef struct {
    wide value;
    uint32_t position;
} ranked_successor;

typedef struct {
    reach_run *run;
    state_span span;
    bound_side side;
    const end_set *ends; /* NULL for the lower side. */
    uint32_t *node_of;   /* For each state of the model: MDP_NONE outside the span. */
    uint32_t node_count;
    option *options;
    size_t option_count, option_capacity;
    size_t *first_option; /* For each node, and one more. */
    size_t *taken;        /* For each node, its option. */
    bool *merged;         /* For each node: whether it is an end component. */
    wide *value;          /* For each node. On the lower side it includes LEAK_SHIFT. */
    double *leak;         /* For each node. The caller may raise it. */
    wide *shares;
    size_t share_count;
    ranked_successor *ranking;
} improver;

#define LEAK_SHIFT 0x1p-700

/* `node_of` is all MDP_NONE, as it is again after improver_free. False if memory ran out or an end
 * component has no way out; free the improver either way. */
bool improver_create(improver *self, reach_run *run, state_span span, const end_set *ends,
                     uint32_t *node_of);
void improver_free(improver *self);

/* The first picks strategies to start from, and the second improves them until neither player
 * gains. Each is false as chain_solve is. */
bool improver_start(improver *self, uint64_t until);
bool improver_solve(improver *self, uint64_t until);

/* Any state's value, in the same terms as `value`. */
wide improver_value(const improver *self, uint32_t state);

/* By about how much the solution at a node should miss being a fixed point. */
wide improver_margin(const improver *self, uint32_t node);

#endif
