/* Making a settled model of the transitions of a file, which may come in any order. */
#ifndef SMALTO_MARKOV_FILES_COLLECT_H
#define SMALTO_MARKOV_FILES_COLLECT_H

#include "markov/files/scan.h"
#include "markov/mdp.h"

/* A block of lines with one state and choice. Until the end, the model has a row for each. */
typedef struct {
    uint32_t state, choice;
    uint32_t row;
} block_key;

/* Zero it, and set the first three members. */
typedef struct {
    mdp *model;
    const line_reader *lines;
    size_t state_count; /* As the file declares. */
    size_t block_count;
    uint32_t state, choice; /* Of the last block. */
    uint64_t *grids;        /* These three have an item for each block. */
    uint32_t *first_lines;
    block_key *keys; /* NULL while the blocks are the model's rows, in order. */
    size_t grid_capacity, line_capacity, key_capacity, action_capacity;
    size_t deadlocks; /* States that had no transitions. */
} collector;

/* Starts a block at the reader's last line. */
smalto_status collect_block(collector *self, uint32_t state, uint32_t choice);

/* Names the last block's action. Its other lines may repeat the name or leave it out. */
smalto_status collect_action(collector *self, const char *name, size_t length);

smalto_status collect_refuse_growth(const collector *self);

/* Adds a transition to the last block. */
static inline smalto_status collect_transition(collector *self, uint32_t target,
                                               const scanned_bounds *bounds)
{
    uint64_t *grid = &self->grids[self->block_count - 1];
    *grid = *grid == 1 ? bounds->grid : grid_join(*grid, bounds->grid);
    return mdp_add_transition(self->model, target, bounds->lo, bounds->hi)
               ? SMALTO_OK
               : collect_refuse_growth(self);
}

/* Refuses a count of `what`, declared on `line`, that is not the one found. */
smalto_status collect_check_count(const collector *self, size_t line, const char *what,
                                  size_t declared, size_t found);

/* Sorts and settles the rows. As in PRISM, a state without any gets a loop and the label
 * "deadlock". `count_line` is where the file declares its states. */
smalto_status collect_finish(collector *self, size_t count_line);

/* Frees all but the model. */
void collect_free(collector *self);

#endif
