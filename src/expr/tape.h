/* Compiled expressions, run on points or on sets. */
#ifndef SMALTO_EXPR_TAPE_H
#define SMALTO_EXPR_TAPE_H

#include <stdbool.h>
#include <stddef.h>

#include "numeric/affine.h"

/* Computes a list of results from an array of slots. Conditions are 0 or 1, in slots and results
 * alike. A tape never changes, so threads may share it. */
typedef struct tape tape;

size_t tape_result_count(const tape *code);
/* The number of operations: a measure of the cost of a run. */
size_t tape_length(const tape *code);
/* Whether any result depends on the slot. */
bool tape_reads(const tape *code, size_t slot);
/* The bits that expr_set_causes gave its operations. */
unsigned tape_causes(const tape *code);

/* One thread's scratch memory for any number of tapes. It grows as needed. */
typedef struct tape_workspace tape_workspace;

/* NULL if memory ran out. */
tape_workspace *tape_workspace_new(void);
void tape_workspace_free(tape_workspace *space);

typedef enum {
    TAPE_DEFINED,      /* Every result has a value at every point. */
    TAPE_PARTIAL,      /* Some points may have none; the results hold for the others. */
    TAPE_UNDEFINED,    /* At every point a needed expression has no value; no results. */
    TAPE_OUT_OF_MEMORY /* No results. */
} tape_outcome;

/* Runs in double precision. Never TAPE_PARTIAL. */
tape_outcome tape_run_point(double *results, const tape *code, const double *slots,
                            tape_workspace *space);

enum {
    TAPE_MAX_FORKS = 12
};

/* One way through the discontinuities that a set straddles: comparisons, floor, sign and mod. Set
 * `limit`, zero the rest, then run the tape and call tape_forks_advance until that returns false.
 * Every point of the set follows one of those runs, whose results and outcome hold for the points
 * that follow it. Past `limit` forks, a run covers both sides at once: a condition is then [0, 1]
 * and `?:` gives the hull of its arms. */
typedef struct {
    size_t limit; /* At most TAPE_MAX_FORKS. */
    size_t count; /* The forks on the latest run. */
    size_t fixed; /* How many of them the next run repeats. */
    bool taken[TAPE_MAX_FORKS];
    const affine *guard[TAPE_MAX_FORKS]; /* Each is at least 0 at the points that follow the run. */
} tape_forks;

/* Moves on to the next way through; false after the last. */
bool tape_forks_advance(tape_forks *forks);

/* Runs on a set. Slots that the tape does not read may be NULL; with NULL `forks` it never forks.
 * A result or a guard is one of the slots, a constant of the tape, or lives in the workspace until
 * its next run. A result that is a whole number computed from whole numbers is exact. */
tape_outcome tape_run_set(const affine **results, const tape *code, const affine *const *slots,
                          tape_forks *forks, tape_workspace *space);

/* The operations that the latest run on a set carried out. For a table written with `?:` that is
 * far below tape_length. */
size_t tape_latest_length(const tape_workspace *space);
/* The cause bits of the operations that may have had no value in it. */
unsigned tape_latest_causes(const tape_workspace *space);

#endif
