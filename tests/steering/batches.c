/* Stands in for abstraction/cellwise/steer/batches.c. */
#include "abstraction/cellwise/steer/batches.h"

#include "steering/wild.h"

/* Now and then beyond any use. */
static size_t any_count(size_t usual)
{
    return dice_chance(0.05) ? SIZE_MAX - dice_below(2) : dice_below(usual + 1);
}

static double any_priority(void)
{
    return wild_number(dice_uniform(0.0, 1.0));
}

double steer_priority(const cell_terms *terms, const start_cell *cell)
{
    (void)terms;
    return cell->task != TASK_NONE || dice_chance(0.3) ? any_priority() : 0.0;
}

double steer_least_priority(const cell_terms *terms, const job_costs *costs, const cell_tree *tree,
                            uint64_t work)
{
    (void)terms, (void)costs, (void)tree, (void)work;
    return 0.5 * any_priority();
}

size_t steer_widest_side(const model *loop, const interval *box)
{
    (void)box;
    return any_count(loop->variable_count);
}

size_t steer_steps(const model *loop, unsigned effort)
{
    (void)loop, (void)effort;
    return dice_chance(0.002) ? SIZE_MAX : (size_t)dice_scale(0, 4000);
}

unsigned steer_most_effort(const model *loop, const job_costs *costs, uint64_t work)
{
    (void)loop, (void)costs, (void)work;
    return (unsigned)any_count(CELL_MOST_EFFORT / 2);
}

size_t steer_batch_size(const job_costs *costs, uint64_t work)
{
    (void)costs, (void)work;
    return any_count(40);
}

size_t steer_wave_size(const cell_terms *terms, const job_costs *costs, const queued_job *jobs,
                       size_t count, uint64_t work, size_t free_bytes)
{
    (void)terms, (void)costs, (void)jobs, (void)work, (void)free_bytes;
    return any_count(2 * count);
}

size_t steer_data_room(const round_budget *budget, size_t held, size_t data_bytes)
{
    (void)budget, (void)held, (void)data_bytes;
    return dice_chance(0.7) ? SIZE_MAX : any_count(10000);
}

size_t steer_parcel(double job_cost, size_t left, size_t workers, size_t queued)
{
    (void)job_cost, (void)workers, (void)queued;
    return any_count(left);
}

uint64_t steer_next_round(uint64_t work, uint64_t left)
{
    (void)left;
    return any_count(2 * work);
}

size_t steer_parcel_ahead(double job_cost, uint64_t work, size_t batch, size_t wave, size_t workers)
{
    (void)job_cost, (void)work, (void)wave, (void)workers;
    return any_count(batch);
}
