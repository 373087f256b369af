/* A finite model whose outcomes land in sets of states, with bounds on its chance of failing. */
#ifndef SMALTO_MARKOV_GAME_H
#define SMALTO_MARKOV_GAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "markov/expect.h"

/* The first states are ends, whose values never change. */
enum {
    GAME_FAILED,  /* [1, 1] */
    GAME_SAFE,    /* [0, 0] */
    GAME_UNKNOWN, /* [0, 1] */
    GAME_ENDS
};

static inline interval game_end_value(uint32_t end)
{
    return (interval){end == GAME_FAILED ? 1.0 : 0.0, end == GAME_SAFE ? 0.0 : 1.0};
}

/* A state's step is a tree of nodes. Node 0 is the root, and a node's children are consecutive and
 * come after it. A set may be empty: no run takes it, and its value is [1, 0]. */
typedef enum {
    GAME_SET,    /* The hull of some states' values with one step fewer. */
    GAME_CASES,  /* The hull of the children. */
    GAME_WORST,  /* The largest child. */
    GAME_BEST,   /* The least child. */
    GAME_MIX,    /* Chance with probabilities that are points but for rounding. */
    GAME_RANDOM, /* Chance with probability intervals: see expect_intervals. */
    GAME_RATES   /* Chance with rates: see expect_rates. */
} game_kind;

/* A state's *row* is a list of words: the number of nodes, then the nodes from last to first.
 *
 *     GAME_SET               head, then its states, the last repeated up to a multiple of 4
 *     GAME_MIX, GAME_RANDOM  head, first child, then an `interval` for each child
 *     GAME_RATES             head, first child, then an index into `rates` for each later child
 *     the others             head, first child
 *
 * A row of 0 nodes is followed by one GAME_SET and makes the state a *hull*: it takes no step, and
 * stands for states that come before it. */
static inline uint32_t game_head(game_kind kind, size_t count)
{
    return (uint32_t)(count << 3) | (uint32_t)kind;
}

static inline game_kind game_head_kind(uint32_t head)
{
    return (game_kind)(head & 7);
}

static inline size_t game_head_count(uint32_t head)
{
    return head >> 3;
}

enum {
    GAME_INTERVAL_WORDS = sizeof(interval) / sizeof(uint32_t),
    GAME_BLOCK = 128 /* States to a block. */
};

static inline size_t game_padded(size_t count)
{
    return (count + 3) / 4 * 4;
}

/* The words of the node with this head, the head included. */
static inline size_t game_node_words(uint32_t head)
{
    const size_t count = game_head_count(head);
    switch (game_head_kind(head)) {
    case GAME_SET:
        return 1 + game_padded(count);
    case GAME_MIX:
    case GAME_RANDOM:
        return 2 + count * GAME_INTERVAL_WORDS;
    case GAME_RATES:
        return 1 + count;
    default:
        return 2;
    }
}

/* Consecutive states, which one thread builds or sweeps. */
typedef struct {
    uint32_t *code;                 /* Their rows, from malloc. */
    uint32_t start[GAME_BLOCK + 1]; /* Where each begins, and where the last ends. */
    uint32_t depth[GAME_BLOCK];     /* No run is in the state after fewer steps than this. */
    uint8_t end[GAME_BLOCK];        /* The end that gives its value with no steps left. */
    /* game_seal_block fills in the rest. */
    bool late[GAME_BLOCK]; /* A hull that must wait for other blocks. */
    uint32_t *reads;       /* The blocks that hold its successors. */
    size_t read_count, late_count, most_nodes;
    uint32_t least_depth, most_depth;
} game_block;

/* A rate, and the weights of a fault that is alone in its group. */
typedef struct {
    rate range;
    interval weights[2][2]; /* At its least and at its most: of no fault, and of the fault. */
    bool tight, fixed;      /* Each end is nearly a point; the ends are the same. */
} game_rate;

typedef struct {
    size_t state_count, block_count;
    game_block *blocks;
    size_t rate_count;
    game_rate *rates;
    bool layered; /* Runs are in a state only after exactly `depth` steps. */
} game;

/* Makes zeroed blocks for the caller to fill and seal. The ends have rows too, which are their own
 * sets, and the depth UINT32_MAX. False if memory ran out; game_free is safe either way. */
bool game_create(game *rules, size_t state_count, size_t rate_count);
void game_free(game *rules);

void game_set_rate(game *rules, size_t index, rate range);

/* Whether GAME_MIX loses nothing that matters on these probabilities. */
bool game_is_tight(const interval *probability, size_t count);

/* Completes a filled block. Threads may seal different blocks at once. False without memory. */
bool game_seal_block(game *rules, size_t block);

size_t game_bytes(const game *rules);

/* The most nodes in any row. */
size_t game_most_nodes(const game *rules);

static inline size_t game_block_size(const game *rules, size_t block)
{
    const size_t rest = rules->state_count - block * GAME_BLOCK;
    return rest < GAME_BLOCK ? rest : GAME_BLOCK;
}

static inline const uint32_t *game_row(const game *rules, size_t state)
{
    const game_block *block = &rules->blocks[state / GAME_BLOCK];
    return block->code + block->start[state % GAME_BLOCK];
}

#endif
