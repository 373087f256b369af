/* Carrying out one cell's task: all that changes a cell, and the check of what is proposed for it.
 */
#ifndef SMALTO_ABSTRACTION_CELLWISE_JOB_H
#define SMALTO_ABSTRACTION_CELLWISE_JOB_H

#include "abstraction/cellwise/client.h"

/* Who does a job, and where it is counted. */
typedef struct {
    const cell_client *client;
    void *workspace;
    cell_counts *counts;
} cell_thread;

/* Both accept NULL. Releasing returns the bytes freed. */
cell_data *cell_data_share(cell_data *data);
size_t cell_data_release(cell_data *data);

/* A cell of which nothing is known. */
start_cell cell_unknown(void);

static inline bool cell_is_too_costly(const cell_terms *terms, const start_cell *cell)
{
    return cell->task == TASK_DEEPEN &&
           cell->effort + tuning->cell_effort_step > terms->most_effort;
}

/* Whether cell_improve would split the cell. */
static inline bool cell_splits(const cell_terms *terms, const start_cell *cell)
{
    return cell->task == TASK_SPLIT || (cell_is_too_costly(terms, cell) && cell->axis != NO_AXIS);
}

/* Makes the proposal the cell's task, as far as it can be carried out on `box`. */
void cell_accept(start_cell *cell, const model *loop, const interval *box, cell_proposal next);

/* Carries out the task of cells[0], whose box is `box`, which it may overwrite. A split leaves the
 * halves in cells[0] and cells[1]. */
void cell_improve(start_cell cells[2], const cell_thread *thread, const cell_terms *terms,
                  interval *box);

/* Drops bounds that rest on earlier rates. Given a thread, it bounds the cell anew from its data.
 */
void cell_rebind(start_cell *cell, const cell_thread *thread, const cell_terms *terms,
                 const interval *box);

#endif
