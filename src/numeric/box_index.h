/* Finding the boxes of a list that meet a given one. It is quick if neighbours in the list are
 * neighbours in space, as the leaves of a tree are, and never much slower than a scan. */
#ifndef SMALTO_NUMERIC_BOX_INDEX_H
#define SMALTO_NUMERIC_BOX_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "numeric/interval.h"

typedef struct {
    const interval *boxes; /* Borrowed: `sides` for each of `count`. */
    size_t sides, count;
    size_t buckets;  /* A power of two. */
    interval *hulls; /* Of a binary tree over the buckets, whose root is node 1. */
} box_index;

/* The index lives in `memory`. False if that ran out. */
bool box_index_build(box_index *index, arena *memory, const interval *boxes, size_t sides,
                     size_t count);

/* The first box, from number `from` on, that shares a point with `box`; `count` if there is none.
 * All are closed. Adds the boxes that it looked at to *tests. */
size_t box_index_next(const box_index *index, const interval *box, size_t from, uint64_t *tests);

#endif
