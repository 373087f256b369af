/* Carrying out one cell's plan, and making its next. */
#ifndef SMALTO_ABSTRACTION_UNROLL_IMPROVE_H
#define SMALTO_ABSTRACTION_UNROLL_IMPROVE_H

#include "abstraction/method.h"
#include "abstraction/unroll/tree.h"
#include "abstraction/unroll/walk.h"

/* What holds for all the cells of a batch. */
typedef struct {
    const model *loop;
    const analysis_options *options;
    double worst_lower;
    unsigned most_effort; /* What the round can afford. */
    uint64_t most_work;   /* Of one job; 0 for no limit. */
    size_t most_kept;     /* The bytes of the largest residual tree for which there is memory. */
    size_t scratch;       /* The bytes that the threads share. */
    uint32_t epoch;
} improve_terms;

/* One thread's means. The counts are the caller's to take. */
typedef struct {
    walker walking;
    residual_builder guide;
    size_t steps, bytes_kept, bytes_freed;
    size_t largest_residual; /* In bytes, of those that were worth keeping. */
    uint64_t walk_work;
    char apart[64]; /* Keeps threads off each other's cache lines. */
} improver;

enum {
    MOST_EFFORT = 40,
    MOST_DEPTH = 1000
};

/* A cell of which nothing is known. */
unroll_cell improve_first_cell(void);

/* The steps that a walk of this effort may take. */
size_t improve_allowance(const model *loop, unsigned effort);

/* How much the aim gains from work on the cell; 0 if nothing, or if the round cannot afford it. */
double improve_priority(const improve_terms *terms, const unroll_cell *cell);

/* The most steps that improve_cell would take. */
double improve_most_steps(const improve_terms *terms, const unroll_cell *cell);

/* Whether improve_cell would split the cell. */
bool improve_splits(const improve_terms *terms, const unroll_cell *cell);

/* Carries out the plan of cells[0], whose box is `box`, which it may overwrite. A split leaves the
 * halves in cells[0] and cells[1]. */
void improve_cell(unroll_cell cells[2], improver *self, const improve_terms *terms, interval *box);

/* Frees the thread's scratch memory. */
void improver_release(improver *self);

/* Bounds the cell anew under the terms' rates. */
void improve_rebind(unroll_cell *cell, improver *self, const improve_terms *terms,
                    const interval *box);

#endif
