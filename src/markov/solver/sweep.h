/* One step of value iteration in plain floating point, as fast as the processor allows. */
#ifndef SMALTO_MARKOV_SOLVER_SWEEP_H
#define SMALTO_MARKOV_SOLVER_SWEEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "markov/mdp.h"

/* Nature always maximises here. For a nature that minimises, the values are negated. */
typedef struct {
    const mdp *model;
    const uint8_t *role;
    bool strategy_max;
    double least;        /* The values lie between this, 0 or -1, and 1 more. */
    const double *value; /* Before the step. */
    double *next;        /* After it. */
    uint32_t *memos;     /* For each row, what one kernel remembers of it. All start as 0. */
    uint32_t *choice;    /* For each state. May be NULL. */
} sweep_task;

/* Steps the states from `first` up to `end`, and tells whether any value changed. `scratch` has
 * room for the longest row and SWEEP_BATCH + SWEEP_PADDING more. */
typedef bool (*sweep_kernel)(const sweep_task *task, size_t first, size_t end, double *scratch);

enum {
    SWEEP_BATCH = 512,
    SWEEP_PADDING = 16,
    SWEEP_MOST_KERNELS = 3
};

/* Lists the kernels that this processor runs, the fastest first, and returns their count. */
size_t sweep_kernels(sweep_kernel kernels[SWEEP_MOST_KERNELS]);

/* No kernel's result is further than this from the exact step on the true bounds. */
double sweep_error(const mdp *model);

bool sweep_portable(const sweep_task *task, size_t first, size_t end, double *scratch);
#ifdef __x86_64__
bool sweep_avx2(const sweep_task *task, size_t first, size_t end, double *scratch);
bool sweep_avx512(const sweep_task *task, size_t first, size_t end, double *scratch);
#endif

#endif
