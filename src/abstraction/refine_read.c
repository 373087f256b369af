/* Reading a refinement's result: the better method's cells, narrowed by the other's. */
#include <stdlib.h>

#include "abstraction/refinement.h"

typedef struct {
    const model *loop;
    refine_result *result;
    const contestant *other; /* NULL if it has nothing to add. */
} reader;

static bool reserve_cells(cell_map *map, size_t sides, size_t count)
{
    *map = (cell_map){
        .sides = sides,
        .boxes = malloc((count + 1) * sides * sizeof(interval)),
        .bounds = malloc((count + 1) * sizeof(interval)),
    };
    return map->boxes != NULL && map->bounds != NULL;
}

static void count_cell(void *context, const interval *box, interval bounds)
{
    (void)box;
    (void)bounds;
    ++*(size_t *)context;
}

static bool read_invariant(cell_map *map, const model *loop, const contestant *leader)
{
    if (!loop->endless || leader->way->invariant == NULL) {
        return true;
    }
    size_t count = 0;
    leader->way->invariant(leader->abstraction, count_cell, &count);
    if (!reserve_cells(map, loop->variable_count, count)) {
        return false;
    }
    leader->way->invariant(leader->abstraction, cell_map_append, map);
    return true;
}

static void read_cell(void *context, const interval *box, interval bounds)
{
    const reader *read = context;
    if (read->other != NULL && bounds.lo < bounds.hi) {
        bounds = bounds_meet(bounds, read->other->way->lookup(read->other->abstraction, box),
                             CELL_PROBABILITY);
    }
    cell_map_append(&read->result->map, box, bounds);
    cell_tally_add(&read->result->tally, read->loop, box, bounds);
}

static bool read_map(refine_result *result, const refinement *self, const contestant *leader)
{
    if (!reserve_cells(&result->map, self->loop->state_count, leader->state.tally.count) ||
        !read_invariant(&result->invariant, self->loop, leader)) {
        return false;
    }
    reader read = {self->loop, result, NULL};
    for (size_t i = 0; i < self->player_count; i++) {
        const contestant *player = &self->players[i];
        const cell_tally *mine = &player->state.tally;
        const cell_tally *theirs = &leader->state.tally;
        /* Looking up cells that are far looser takes long and gains next to nothing. But if they
         * hold the best bound on the worst case, the map must show it. */
        if (player != leader && (mine->mean.hi - mine->mean.lo <
                                     lesser(4.0 * (theirs->mean.hi - theirs->mean.lo), 1.0) ||
                                 mine->worst.hi < theirs->worst.hi)) {
            read.other = player;
        }
    }
    result->tally = (cell_tally){0};
    leader->way->cells(leader->abstraction, read_cell, &read);
    cell_tally_close(&result->tally, self->loop);
    return true;
}

typedef struct {
    const model *loop;
    double lower;
    double *start; /* NULL once it is found. */
} start_search;

static void match_cell(void *context, const interval *box, interval bounds)
{
    start_search *search = context;
    if (search->start != NULL && bounds.lo >= search->lower &&
        cells_hold_a_start(search->loop, box)) {
        witness_inside(search->start, search->loop, box);
        search->start = NULL;
    }
}

static void find_worst_start(refine_result *result, const refinement *self)
{
    memcpy(result->worst_state, witness_start(self->search),
           self->loop->state_count * sizeof(double));
    start_search search = {self->loop, result->tally.worst.lo, result->worst_state};
    for (size_t i = 0; i < self->player_count && witness_lower(self->search) < search.lower; i++) {
        const contestant *player = &self->players[i];
        if (search.start != NULL && player->state.tally.worst.lo >= search.lower) {
            player->way->cells(player->abstraction, match_cell, &search);
        }
    }
}

smalto_status refine_read(refine_result *result, const refinement *self, bool with_map,
                          smalto_error *error)
{
    const contestant *leader = refinement_leader(self);
    *result = (refine_result){
        .tally = leader->state.tally,
        .worst_state = calloc(self->loop->state_count, sizeof(double)),
        .stopped = self->stopped,
        .used = leader->way,
        .work = refinement_work(self),
        .notes = leader->state.notes,
    };
    if (result->worst_state == NULL || (with_map && !read_map(result, self, leader))) {
        refine_result_free(result);
        return FAIL_MEMORY(error);
    }
    refinement_tighten(&result->tally, self);
    result->judged = verdict_of(self->loop, result->tally.worst);
    find_worst_start(result, self);
    for (size_t i = 0; i < self->player_count && result->judged == VERDICT_UNDECIDED; i++) {
        result->notes |= self->players[i].state.notes;
    }
    const smalto_status status = invariant_status(error);
    if (status != SMALTO_OK) {
        refine_result_free(result);
    }
    return status;
}

void refine_visit(const refinement *self, cell_visitor visit, void *context)
{
    const contestant *leader = refinement_leader(self);
    leader->way->cells(leader->abstraction, visit, context);
}

void refine_result_free(refine_result *result)
{
    cell_map_free(&result->map);
    cell_map_free(&result->invariant);
    free(result->worst_state);
    result->worst_state = NULL;
}
