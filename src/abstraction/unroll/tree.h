/* The unrolling's cells: a k-d tree over the initial box, cut at midpoints. */
#ifndef SMALTO_ABSTRACTION_UNROLL_TREE_H
#define SMALTO_ABSTRACTION_UNROLL_TREE_H

#include "abstraction/unroll/residual.h"

/* What to do next with a cell. */
typedef enum {
    PLAN_NOTHING,
    PLAN_WALK,   /* Step the system on it, as its residual tree is an ancestor's or it has none. */
    PLAN_DEEPEN, /* Walk it with more effort. */
    PLAN_SLICE,  /* Walk it with finer noise. */
    PLAN_SPLIT
} cell_plan;

typedef struct {
    interval bounds;
    residual_tree *shape; /* May be NULL. */
    uint16_t axis;        /* The side to split, or NO_AXIS. */
    uint16_t depth;       /* The splits that made it. */
    uint8_t plan;         /* A cell_plan. */
    uint8_t effort, detail;
    bool rated; /* The bounds depend on the faults' rates. */
} unroll_cell;

#define NO_AXIS UINT16_MAX

/* A link is a cell's index with LINK_CELL set, or else a split's index. */
#define LINK_CELL UINT32_C(0x80000000)

typedef struct {
    uint32_t half[2];
    uint32_t axis;
} tree_split;

typedef struct {
    const model *loop;
    uint32_t root;
    unroll_cell *cells;
    tree_split *splits; /* One fewer than the cells. */
    size_t cell_count, cell_capacity, split_capacity;
    interval *box; /* The initial box: variable_count sides. */
} cell_tree;

/* Where a cell hangs. */
typedef struct {
    uint32_t cell;
    uint32_t parent; /* 2 * the split + the half; meaningless for a cell that is the root. */
} tree_place;

/* One cell. False if memory ran out; cell_tree_free is due either way. */
bool cell_tree_init(cell_tree *tree, const model *loop, unroll_cell first);
void cell_tree_free(cell_tree *tree);

/* The low (0) or high (1) half of a side. Those of an integer's side share no value. */
interval cell_tree_half(const model *loop, size_t axis, interval side, size_t half);

/* Makes room for `more` splits. False if there is none. */
bool cell_tree_reserve(cell_tree *tree, size_t more);
/* Replaces a cell by its halves, in reserved room. */
void cell_tree_split(cell_tree *tree, tree_place place, size_t axis, const unroll_cell halves[2]);

/* Returns false to end the tour. It may split the cells that it has been shown. */
typedef bool tree_visitor(void *context, tree_place place, const interval *box);

/* Shows each cell that meets `within`, or every cell if that is NULL, always in the same order. */
void cell_tree_tour(const cell_tree *tree, const interval *within, tree_visitor *visit,
                    void *context);

#endif
