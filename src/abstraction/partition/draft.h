/* A cell's row of a game, with tree nodes in place of states. */
#ifndef SMALTO_ABSTRACTION_PARTITION_DRAFT_H
#define SMALTO_ABSTRACTION_PARTITION_DRAFT_H

#include "abstraction/partition/plan.h"

/* One thread's room for drafts. Zero it and set `space`. */
typedef struct {
    const tree *space;
    arena kept;   /* The drafts. */
    size_t bytes; /* Their size. */
    uint64_t work;
    uint32_t *words;
    size_t count, capacity;
    interval *box;
    size_t box_capacity;
    glider *glider;  /* Made when first needed. */
    uint32_t *forks; /* The rows' nodes for the glides of one plan, in the order of writing. */
    size_t fork_count, fork_capacity;
    bool failed;
} drafter;

/* Lists the nodes that each of a plan's landings meets, and moves the plan's covering nodes down
 * for next time. A glide's node is a fork of chance, whose
 * branches come after the plan's nodes. Returns the number of words followed by the row; NULL if
 * memory ran out. */
const uint32_t *drafter_write(drafter *self, plan *step);

/* Frees the drafts and all else. The drafter can be used again. */
void drafter_clear(drafter *self);

#endif
