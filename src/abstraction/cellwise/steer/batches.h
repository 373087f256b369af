/* Which cells to work on, with how much, and how many at once. The frame checks or clamps all that
 * these return. */
#ifndef SMALTO_ABSTRACTION_CELLWISE_STEER_SCHEDULE_H
#define SMALTO_ABSTRACTION_CELLWISE_STEER_SCHEDULE_H

#include "abstraction/cellwise/tree.h"

/* What jobs have cost so far. */
typedef struct {
    double job; /* The recent mean work; at least 1. */
    uint64_t steps, step_work;
    size_t largest_data; /* Among recent ones, in bytes. */
} job_costs;

/* How much the aim gains from work on the cell; 0 if nothing, or if the round cannot afford it. */
double steer_priority(const cell_terms *terms, const start_cell *cell);
/* The priority that a cell needs in a pass of about this work; 0 if none has anything to gain. */
double steer_least_priority(const cell_terms *terms, const job_costs *costs, const cell_tree *tree,
                            uint64_t work);
/* The side to split if nothing speaks for another; NO_AXIS if none can be. */
size_t steer_widest_side(const model *loop, const interval *box);

/* The steps that an effort allows. */
size_t steer_steps(const model *loop, unsigned effort);
/* The effort that one cell may have in a round of this work. */
unsigned steer_most_effort(const model *loop, const job_costs *costs, uint64_t work);

/* The jobs to queue at once in a round of this work. */
size_t steer_batch_size(const job_costs *costs, uint64_t work);
/* How many of these jobs can run at once, and seldom miss their equal parts of what is left. */
size_t steer_wave_size(const cell_terms *terms, const job_costs *costs, const queued_job *jobs,
                       size_t count, uint64_t work, size_t free_bytes);
/* The bytes of new data that a wave may keep. `held` includes `data_bytes`. */
size_t steer_data_room(const round_budget *budget, size_t held, size_t data_bytes);
/* How many of the `left` jobs to send a worker that has `queued` parcels; perhaps 0. */
size_t steer_parcel(double job_cost, size_t left, size_t workers, size_t queued);
/* The work of the round after one of `work`, with `left` as in a round_budget. */
uint64_t steer_next_round(uint64_t work, uint64_t left);
/* How many jobs each worker should do before that round, whose first batch and wave have these
 * sizes; perhaps 0. */
size_t steer_parcel_ahead(double job_cost, uint64_t work, size_t batch, size_t wave,
                          size_t workers);

/* For the steering of clients. */

/* As a share of the initial side; 0 if it cannot be halved. */
double steer_relative_width(const model *loop, const interval *box, size_t side);
/* How far a cell's bounds must still move to satisfy the aim. */
double steer_shortfall(const cell_terms *terms, interval bounds);

#endif
