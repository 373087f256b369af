/* The inside of a tracer: path.c draws a path, and share.c shares its blame. */
#ifndef SMALTO_ABSTRACTION_PARTITION_TRACER_H
#define SMALTO_ABSTRACTION_PARTITION_TRACER_H

#include "abstraction/partition/blame.h"

enum {
    LONGEST_PATH = 2048
};

typedef struct {
    uint32_t state;
    uint16_t slope; /* Of the landing that the path took. */
} visit;

struct tracer {
    const partition *owner;
    const tree *space;
    planner *planner;
    blame *found;
    game_scratch scratch;
    uint64_t random, work;
    int side;        /* The bound that the path follows: 0 for the lower and 1 for the upper. */
    uint32_t action; /* The free action that it takes first, or NO_ACTION. */
    visit visits[LONGEST_PATH + 1];
    size_t length;
    double *parts;  /* found->size for each visit. */
    double *moves;  /* A slope: how the guard moves over the cell in hand. */
    double *normal; /* How it moves with each variable at that cell. */
    /* What the path ended at. */
    const float *source;
    bool by_noise;
};

/* SplitMix64. */
static inline uint64_t draw_bits(tracer *self)
{
    uint64_t z = self->random += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
}

static inline double draw(tracer *self)
{
    return (double)(int64_t)(draw_bits(self) >> 11U) * 0x1p-53;
}

static inline double half_width(interval side)
{
    return 0.5 * side.hi - 0.5 * side.lo;
}

static inline node_id node_visited(const tracer *self, size_t index)
{
    return self->owner->node_of[self->visits[index].state];
}

/* Adds one unit of blame to the cells of the latest path. */
void tracer_share_blame(tracer *self);

#endif
