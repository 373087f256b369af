/* Bounding a forest's scores on a set.
 *
 * The range is exact for the box around the set: always for one tree, and for several if the
 * combinations of their leaves can be searched in forest_search_steps. Otherwise it is the sum of
 * each tree's own range. It is wider by a runtime's rounding, if that is covered, and may be wider
 * where several trees test for equality. The form's terms follow the score's trend across the box,
 * so they show which features matter. */
#ifndef SMALTO_POLICY_FOREST_SEARCH_H
#define SMALTO_POLICY_FOREST_SEARCH_H

#include "base/arena.h"
#include "numeric/affine.h"
#include "policy/forest/rounding.h"

#define SEARCH_NO_SCORE SIZE_MAX

/* The part of a feature's range that the tests so far leave. */
typedef struct {
    interval range;
    bool open_lo, open_hi;
    bool missing; /* It may be NaN, which can take either branch of any test. */
} search_side;

/* A tree that has more than one value on the box. */
typedef struct {
    const forest_tree *tree;
    interval rest; /* Encloses the sum of this tree and the later such trees. */
} search_tree;

/* One thread's memory. */
typedef struct {
    const forest *trees;
    const affine *const *features;
    size_t first, second; /* The columns whose difference is being bounded. */
    search_side *box;
    interval *whole; /* Each feature's range, before and after it is rounded. */
    double *middle, *slope;
    search_tree *open;
    size_t open_count, steps;
    uint64_t
        work; /* Of the walks through trees, in nominal nanoseconds. The caller may reset it. */
    interval residual;     /* Encloses the open trees' sum minus their trend. */
    forest_terms terms[2]; /* What the trees add to each of the two columns. */
    arena pool;
} forest_search;

/* False if memory ran out; call search_free either way. */
bool search_init(forest_search *search, const forest *trees);
void search_free(forest_search *search);
/* What search_init allocates. */
size_t search_bytes(const forest *trees);

/* Takes a set. The forms must last while it is in use. */
void search_begin(forest_search *search, const affine *const *features);

/* The scores at the set's middle. */
void search_estimate(double *scores, const forest_search *search);

/* Score `first` minus score `second`, which may be SEARCH_NO_SCORE. */
void search_bound(affine *out, forest_search *search, size_t first, size_t second);

/* The chance of a class, for scores that are probabilities. It overwrites `spare`. */
interval search_chance(affine *spare, forest_search *search, size_t score);

/* Whether a single tree has a higher score than this one in every leaf that the box reaches. False
 * for an ensemble, and where the difference of two scores tells the same. */
bool search_rules_out(forest_search *search, size_t score);

#endif
