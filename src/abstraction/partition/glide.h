/* A landing that additive noise moves along a line. It is stepped once, and cut into *pieces* at
 * the values of the noise where it enters or leaves a cell. The law gives each piece its
 * probability. */
#ifndef SMALTO_ABSTRACTION_PARTITION_GLIDE_H
#define SMALTO_ABSTRACTION_PARTITION_GLIDE_H

#include "abstraction/constraints.h"
#include "abstraction/partition/tree.h"
#include "system/step.h"

/* A run lands at sides[2 * i] + sides[2 * i + 1] * e on axis i, where e is the slice's symbol. */
typedef struct {
    interval span;   /* The slice, in the units of its law. */
    uint32_t noise;  /* Its index in the model. */
    uint32_t stride; /* How many of the slice's grains are taken as one; a power of 2. */
    interval sides[];
} glide;

static inline size_t glide_intervals(size_t axes)
{
    return (sizeof(glide) + sizeof(interval) - 1) / sizeof(interval) + 2 * axes;
}

/* A landing under a slice of noise. Every run that gets to the slice's fork must be equally likely
 * to land here whatever its noise is within the slice. */
typedef struct {
    const tree *space;
    const affine *const *state;
    const interval *landing;
    const step_fork *slices;
    size_t slice;
    double chance; /* Roughly that of getting to the fork. */
} glide_source;

/* Fills in `line`, which has room for glide_intervals, and returns forms in `pool` whose terms show
 * how far the state moves within one grain; they enclose nothing. NULL if a glide would not pay. */
const affine *const *glide_make(glide *line, const glide_source *from, constraints *region,
                                arena *pool);

enum {
    MOST_GLIDE_NODES = 1024
};

/* The nodes that cover a glide. Bit g of a mask stands for the g-th stride of grains. */
typedef struct {
    size_t count, piece_count;
    node_id nodes[MOST_GLIDE_NODES];
    uint32_t masks[MOST_GLIDE_NODES];
    /* A piece lands in the nodes whose masks have its bit. */
    uint32_t bits[SUBSLICES];
    interval probability[SUBSLICES];
    uint64_t work;
} glide_cover;

/* One thread's room for covers. NULL if memory ran out; release it with `free`. */
typedef struct glider glider;
glider *glider_new(const tree *space);

/* Covers a glide within the bounded box `landing`, which lies in node `top`. The answer lasts until
 * the next call, and is NULL if it would need too many nodes. */
const glide_cover *glider_cover(glider *self, const glide *line, const interval *landing,
                                node_id top);

#endif
