#include "markov/solver/qualitative.h"

#include <stdlib.h>
#include <string.h>

#include "markov/solver/row.h"

/* The states from which one side can force a visit to a set, with positive probability. */
typedef struct {
    bool strategy_seeks, nature_seeks; /* Whether each is on that side. */
    certainty how;
    uint32_t *inside;        /* For each state, 0 or 1. It starts as the set. */
    uint8_t *hit;            /* For each row: whether it leads into `inside`. */
    const uint32_t *outside; /* States that may not join, or NULL. */
    const uint8_t *barred;   /* Rows that may not be used, or NULL. */
} attractor;

typedef struct {
    reach_run *run;
    uint32_t *queue;
    uint32_t *missing; /* For each state, the rows that must still be hit. */
    double *room;      /* For each row, about the upper bounds' sum outside the attractor. */
    uint32_t *choice;  /* For each state that joined, the row that was hit last. */
} workspace;

static bool arrival_hits(const workspace *space, const attractor *set, arrival edge)
{
    const mdp *model = space->run->model;
    if (model->lo[edge.transition] > 0.0) {
        return true;
    }
    if (set->nature_seeks) {
        return set->how == POSSIBLY || (model->row_flags[edge.row] & ROW_ROOMY);
    }
    /* The running sum only saves looking at a row that plainly has room elsewhere. */
    space->room[edge.row] -= model->hi[edge.transition];
    return space->room[edge.row] < 1.001 &&
           !row_can_stay(mdp_row_at(model, edge.row), set->inside, 0,
                         set->how == CERTAINLY ? POSSIBLY : CERTAINLY);
}

static size_t start_attractor(const workspace *space, const attractor *set)
{
    const mdp *model = space->run->model;
    memset(set->hit, 0, model->row_count);
    for (size_t r = 0; r < model->row_count && !set->nature_seeks; r++) {
        const mdp_row row = mdp_row_at(model, r);
        space->room[r] = 0.0;
        for (uint32_t i = 0; i < row.count; i++) {
            space->room[r] += row.hi[i];
        }
    }
    size_t queued = 0;
    for (uint32_t state = 0; state < model->state_count; state++) {
        space->missing[state] =
            set->strategy_seeks ? 1 : model->first_row[state + 1] - model->first_row[state];
        if (set->inside[state]) {
            space->queue[queued++] = state;
        }
    }
    return queued;
}

/* Grows the attractor and returns its size. */
static size_t attract(const workspace *space, const attractor *set)
{
    const reverse_index *reverse = &space->run->reverse;
    size_t queued = start_attractor(space, set);
    for (size_t next = 0; next < queued; next++) {
        const uint32_t reached = space->queue[next];
        for (uint32_t a = reverse->first[reached]; a < reverse->first[reached + 1]; a++) {
            const arrival edge = reverse->arrivals[a];
            const uint32_t state = reverse->owner[edge.row];
            if (set->hit[edge.row] || set->inside[state] ||
                (set->outside != NULL && (set->outside[state] || set->barred[edge.row])) ||
                !arrival_hits(space, set, edge)) {
                continue;
            }
            set->hit[edge.row] = 1;
            if (--space->missing[state] == 0) {
                set->inside[state] = 1;
                space->choice[state] = edge.row - space->run->model->first_row[state];
                space->queue[queued++] = state;
            }
        }
    }
    return queued;
}

static void mark_targets(const attractor *set, const reach_run *run)
{
    for (size_t state = 0; state < run->model->state_count; state++) {
        set->inside[state] = run->goal->role[state] == ROLE_TARGET;
    }
}

static void find_zeros(const workspace *space, attractor *winning)
{
    const reach_run *run = space->run;
    winning->how = POSSIBLY;
    mark_targets(winning, run);
    attract(space, winning);
    for (size_t state = 0; state < run->model->state_count; state++) {
        run->lower[state] = run->goal->role[state] == ROLE_TARGET;
        run->upper[state] = winning->inside[state];
        /* A minimising strategy keeps the value at 0 by a row that was not hit. */
        const uint8_t *hit = winning->hit + run->model->first_row[state];
        while (!winning->inside[state] && hit[run->choice[state]]) {
            run->choice[state]++;
        }
    }
}

/* Shrinks the candidates until, from each, the maximisers can approach the target without any risk
 * of leaving them. */
static void find_ones(const workspace *space, attractor *winning, const attractor *losing)
{
    reach_run *run = space->run;
    const size_t states = run->model->state_count;
    winning->how = CERTAINLY;
    winning->outside = losing->inside;
    winning->barred = losing->hit;
    /* Rounds may be as many as states, and iteration is sound without them. */
    const size_t most_rounds = 16 + 20000000 / run->model->transition_count;
    for (size_t round = 0; round < most_rounds; round++) {
        for (size_t state = 0; state < states; state++) {
            losing->inside[state] = !winning->inside[state];
        }
        const size_t lost = attract(space, losing);
        mark_targets(winning, run);
        if (lost + attract(space, winning) == states) {
            for (size_t state = 0; state < states; state++) {
                if (winning->inside[state] && run->goal->role[state] == ROLE_OPEN) {
                    run->lower[state] = 1.0;
                    run->choice[state] = space->choice[state];
                }
            }
            run->found_ones = true;
            return;
        }
        if (!reach_spend(run, run->model->transition_count)) {
            return;
        }
    }
}

bool qualitative_solve(reach_run *run)
{
    const size_t states = run->model->state_count;
    const size_t rows = run->model->row_count;
    uint32_t *by_state = calloc(5 * states, sizeof *by_state);
    uint8_t *by_row = calloc(2, rows);
    double *room = calloc(rows, sizeof *room);
    const bool allocated = by_state != NULL && by_row != NULL && room != NULL;
    if (allocated) {
        const workspace space = {run, by_state, by_state + states, room, by_state + 2 * states};
        attractor winning = {.strategy_seeks = run->goal->strategy_max,
                             .nature_seeks = run->goal->nature_max,
                             .inside = by_state + 3 * states,
                             .hit = by_row};
        const attractor losing = {.strategy_seeks = !run->goal->strategy_max,
                                  .nature_seeks = !run->goal->nature_max,
                                  .how = POSSIBLY,
                                  .inside = by_state + 4 * states,
                                  .hit = by_row + rows};
        find_zeros(&space, &winning);
        find_ones(&space, &winning, &losing);
    }
    free(by_state);
    free(by_row);
    free(room);
    return allocated;
}
