/* What is left of a cell's unrolling once every settled subtree is a single value. It holds for any
 * part of the cell, so smaller cells are bounded from it without stepping the system again. */
#ifndef SMALTO_ABSTRACTION_UNROLL_RESIDUAL_H
#define SMALTO_ABSTRACTION_UNROLL_RESIDUAL_H

#include <stdatomic.h>

#include "abstraction/unroll/builder.h"
#include "base/packet.h"

/* The sides of a cell that its first symbols spread over, and how. */
typedef struct {
    size_t count;
    uint16_t side[CONSTRAINT_SYMBOLS];
    midrad along[CONSTRAINT_SYMBOLS];
} symbol_map;

void symbol_map_of(symbol_map *map, const model *loop, const interval *box);

/* A finished draft, which the cells cut from one cell share. */
typedef struct {
    atomic_size_t users;
    size_t bytes, node_count, row_numbers, symbols;
    uint32_t epoch; /* Which rates its leaves were bounded under. */
    bool can_guide;
    double *rows;
    midrad *along;
    uint16_t *side;
    residual_node nodes[];
} residual_tree;

/* A copy of the draft with one user; NULL if memory ran out. */
residual_tree *residual_keep(const residual_builder *builder, const symbol_map *map,
                             uint32_t epoch);
void residual_map(symbol_map *map, const residual_tree *shape);
/* For another process. Unpacking gives NULL, and still reads past it, if memory ran out. */
void residual_pack(packet *message, const residual_tree *shape);
residual_tree *residual_unpack(packet *message);
/* Both accept NULL. Releasing returns the bytes freed. */
residual_tree *residual_share(residual_tree *shape);
size_t residual_release(residual_tree *shape);

/* Drafts what is left of `shape` on `box`, a part of its cell, under the draft's model, whose rates
 * are those of `epoch`. The draft keeps the residual tree's symbols. False if memory ran out. */
bool residual_restrict(residual_builder *builder, constraints *region, const residual_tree *shape,
                       const interval *box, uint32_t epoch);

#endif
