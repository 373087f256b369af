#include "abstraction/cellwise/job.h"

#include <stdlib.h>

#include "abstraction/cellwise/steer/batches.h"
#include "base/count.h"

/* So many that no budget allows them, and so few that a client may still multiply them. */
static const uint64_t MOST_STEPS = SIZE_MAX >> 8U;

cell_data *cell_data_share(cell_data *data)
{
    if (data != NULL) {
        atomic_fetch_add_explicit(&data->users, 1, memory_order_relaxed);
    }
    return data;
}

size_t cell_data_release(cell_data *data)
{
    if (data == NULL || atomic_fetch_sub_explicit(&data->users, 1, memory_order_acq_rel) > 1) {
        return 0;
    }
    const size_t bytes = data->bytes;
    free(data);
    return bytes;
}

start_cell cell_unknown(void)
{
    return (start_cell){.bounds = {0.0, 1.0},
                        .axis = NO_AXIS,
                        .task = TASK_BOUND,
                        .effort = (uint8_t)tuning->cell_first_effort};
}

void cell_prove(const cell_job *job, interval bounds, bool rated)
{
    job->cell->bounds = bounds_meet(job->cell->bounds, bounds, CELL_PROBABILITY);
    job->cell->rated = job->cell->rated || rated;
}

void cell_settle(const cell_job *job, interval bounds)
{
    job->cell->bounds = bounds;
    job->cell->rated = false;
}

bool cell_has_room(const cell_job *job, size_t bytes)
{
    job->counts->largest_data = larger(job->counts->largest_data, bytes);
    return bytes <= job->terms->most_data;
}

void cell_keep(const cell_job *job, cell_data *data)
{
    job->counts->data_bytes -= cell_data_release(job->cell->data);
    job->counts->data_bytes += data != NULL ? data->bytes : 0;
    job->cell->data = data;
}

void cell_accept(start_cell *cell, const model *loop, const interval *box, cell_proposal next)
{
    size_t axis = next.axis == ANY_AXIS ? steer_widest_side(loop, box) : next.axis;
    const bool may_split = next.task == TASK_SPLIT || next.task == TASK_DEEPEN;
    if (axis >= smaller(loop->state_count, ANY_AXIS) ||
        (may_split &&
         (cell->depth >= CELL_MOST_DEPTH || !cells_can_halve(loop, axis, box[axis])))) {
        axis = NO_AXIS;
    }
    const bool possible =
        next.task == TASK_BOUND || (next.task == TASK_SPLIT && axis != NO_AXIS) ||
        (next.task == TASK_DEEPEN && cell->effort + tuning->cell_effort_step <= CELL_MOST_EFFORT) ||
        (next.task == TASK_SLICE && cell->detail < SAVING_MOST_DETAIL);
    cell->axis = (uint16_t)axis;
    cell->task = possible && !bounds_are_final(cell->bounds) ? next.task & 7U : TASK_NONE;
    cell->memo = next.memo;
}

static void bound(const cell_thread *thread, cell_job *job)
{
    const model *loop = job->terms->loop;
    job->steps = larger(smaller(steer_steps(loop, job->cell->effort), MOST_STEPS), 1);
    job->next = (cell_proposal){TASK_SPLIT, ANY_AXIS, job->cell->memo};
    thread->client->bound(thread->workspace, job);
    cell_accept(job->cell, loop, job->box, job->next);
}

static void reuse(const cell_thread *thread, cell_job *job)
{
    job->next = (cell_proposal){TASK_BOUND, job->cell->axis, job->cell->memo};
    job->reused = job->cell->data != NULL && thread->client->reuse(thread->workspace, job);
    cell_accept(job->cell, job->terms->loop, job->box, job->next);
}

static void rest(const cell_thread *thread)
{
    if (thread->client->rest != NULL) {
        thread->client->rest(thread->workspace, false);
    }
}

static void split(start_cell cells[2], const cell_thread *thread, cell_job job, interval *box)
{
    const size_t axis = cells[0].axis;
    const interval side = box[axis];
    cells[0].depth++;
    cells[1] = cells[0];
    cell_data_share(cells[1].data);
    job.most_work -= job.most_work / 2;
    for (size_t half = 0; half < 2; half++) {
        box[axis] = cells_half(job.terms->loop, axis, side, half);
        job.cell = &cells[half];
        reuse(thread, &job);
        if (job.cell->task == TASK_BOUND && steer_priority(job.terms, job.cell) > 0.0) {
            bound(thread, &job);
        }
    }
}

void cell_improve(start_cell cells[2], const cell_thread *thread, const cell_terms *terms,
                  interval *box)
{
    cell_job job = {.terms = terms,
                    .box = box,
                    .cell = cells,
                    .most_work = terms->most_work,
                    .counts = thread->counts};
    thread->counts->work += tuning->cell_job_cost;
    if (cell_splits(terms, cells)) {
        split(cells, thread, job, box);
    } else {
        if (cells->task == TASK_DEEPEN) {
            cells->effort = (uint8_t)(cells->effort + tuning->cell_effort_step);
        } else if (cells->task == TASK_SLICE) {
            cells->detail++;
            cell_keep(&job, NULL);
        }
        bound(thread, &job);
    }
    rest(thread);
}

void cell_rebind(start_cell *cell, const cell_thread *thread, const cell_terms *terms,
                 const interval *box)
{
    if (!cell->rated) {
        return;
    }
    cell->bounds = (interval){0.0, 1.0};
    cell->rated = false;
    cell->task = TASK_BOUND;
    if (thread != NULL) {
        reuse(thread,
              &(cell_job){.terms = terms, .box = box, .cell = cell, .counts = thread->counts});
        rest(thread);
    }
}
