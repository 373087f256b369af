/* Jobs depend only on their own cell and are merged in order, so threads change no result. */
#include "abstraction/unroll/batch.h"

#include <omp.h>

#include "abstraction/unroll/remote.h"
#include "base/count.h"
#include "base/invariant.h"

enum {
    /* Work between two looks at the clock, and the least that is worth waking threads for. */
    GRAIN = 50000,
    /* A job may take as many times the mean, however many steps it is allowed. */
    MOST_JOB_SPREAD = 256,
    LEAST_MEMORY_WAVE = 16
};

size_t batch_cell_bytes(const model *loop)
{
    /* The cell's place in the final map is counted too. */
    return sizeof(unroll_cell) + sizeof(tree_split) + (loop->state_count + 1) * sizeof(interval);
}

size_t batch_bytes(const unrolling *self)
{
    const size_t cells = self->tree.cell_count;
    const size_t queue =
        smaller(cells, MOST_JOBS) * self->tree.loop->variable_count * sizeof(interval);
    return cells * batch_cell_bytes(self->tree.loop) + queue + self->residual_bytes;
}

void batch_add(unrolling *self, tree_place place, const interval *box)
{
    const size_t sides = self->tree.loop->variable_count;
    const unroll_cell *cell = &self->tree.cells[place.cell];
    memcpy(self->boxes + self->job_count * sides, box, sides * sizeof *box);
    self->jobs[self->job_count++] = (batch_job){
        .place = place,
        .splits = improve_splits(&self->terms, cell),
        .axis = cell->axis,
        .cells = {*cell},
    };
}

batch_counts batch_take_counts(unrolling *self)
{
    batch_counts counts = self->elsewhere;
    self->elsewhere = (batch_counts){0};
    for (int i = 0; i < self->options->threads; i++) {
        improver *thread = &self->threads[i];
        counts.work += walker_take_work(&thread->walking);
        if (thread->walking.system != NULL) {
            counts.notes |= stepper_take_notes(thread->walking.system);
        }
        counts.walk_work += thread->walk_work;
        counts.steps += thread->steps;
        counts.largest_residual = larger(counts.largest_residual, thread->largest_residual);
        self->residual_bytes += thread->bytes_kept - thread->bytes_freed;
        thread->walk_work = 0;
        thread->steps = thread->bytes_kept = thread->bytes_freed = thread->largest_residual = 0;
    }
    return counts;
}

/* Returns the work of the jobs since the last call. */
static uint64_t gather(unrolling *self)
{
    const batch_counts counts = batch_take_counts(self);
    self->work += counts.work;
    self->walk_work += counts.walk_work;
    self->walk_steps += counts.steps;
    self->notes |= counts.notes;
    self->largest_residual = larger(counts.largest_residual, self->largest_residual / 2);
    return counts.work;
}

static void improve_jobs(unrolling *self, size_t first, size_t end)
{
    const size_t sides = self->tree.loop->variable_count;
    const bool expired = stop_is_due(self->options->stop);
    for (size_t i = first; i < end; i++) {
        self->jobs[i].skipped = expired;
        if (!expired) {
            improve_cell(self->jobs[i].cells, &self->threads[omp_get_thread_num()], &self->terms,
                         self->boxes + i * sides);
        }
    }
}

void batch_run(unrolling *self, size_t first, size_t end)
{
    const size_t grain = 1 + (size_t)(GRAIN / self->job_cost);
    quota_set(&self->room, self->terms.scratch, self->options->threads);
#pragma omp parallel num_threads(end - first > grain ? self->options->threads : 1)
    {
        invariant_check_rounding();
#pragma omp for schedule(dynamic) nowait
        for (size_t from = first; from < end; from += grain) {
            improve_jobs(self, from, from + grain < end ? from + grain : end);
        }
    }
}

/* Sets the terms for a wave of jobs from `first` on, and returns its end. Each job gets an equal
 * part of the work and memory that are left, and the wave is so short that this seldom cuts one. */
static size_t plan_wave(unrolling *self, size_t first, const round_budget *budget, uint64_t spent)
{
    const size_t held = batch_bytes(self);
    const size_t keepable = budget_free_bytes(budget, held) / 4;
    const size_t most_jobs = larger(keepable / (2 * self->largest_residual + 1), LEAST_MEMORY_WAVE);
    const uint64_t work = budget_most_work(budget, spent);
    const double step_cost = 2.0 * batch_step_cost(self);
    double dearest = 0.0;
    size_t count = 0;
    for (; first + count < self->job_count && count < most_jobs; count++) {
        const double steps = improve_most_steps(&self->terms, self->jobs[first + count].cells);
        dearest = greater(dearest, lesser(steps * step_cost, MOST_JOB_SPREAD * self->job_cost));
        if (count > 0 && (double)(count + 1) * dearest > (double)work) {
            break;
        }
    }
    count = larger(count, 1);
    self->terms.most_work = 1 + work / count;
    self->terms.scratch = budget_scratch(budget, held);
    /* Residual trees only save time, so they leave the cells at least half of the memory. */
    const bool may_keep = self->residual_bytes < budget->bytes / 2 && held < budget->bytes / 10 * 9;
    self->terms.most_kept = may_keep ? keepable / count : 0;
    return first + count;
}

static void merge_jobs(unrolling *self, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const batch_job *job = &self->jobs[i];
        if (job->splits && !job->skipped) {
            cell_tree_split(&self->tree, job->place, job->axis, job->cells);
        } else {
            self->tree.cells[job->place.cell] = job->cells[0];
        }
    }
}

bool batch_improve(unrolling *self, const round_budget *budget, uint64_t begun)
{
    const bool reserved = cell_tree_reserve(&self->tree, self->job_count);
    const worker_pool *pool = self->options->pool;
    uint64_t work = 0;
    size_t done = 0;
    while (reserved && done < self->job_count &&
           (done == 0 || budget->left == 0 || self->work - begun < budget->left)) {
        const size_t end = plan_wave(self, done, budget, self->work - begun);
        if (pool == NULL || !remote_improve(self, pool, done, end)) {
            batch_run(self, done, end);
        }
        merge_jobs(self, done, end);
        work += gather(self);
        done = end;
    }
    if (done > 0) {
        self->job_cost = 0.5 * self->job_cost + 0.5 * (double)work / (double)done + 1.0;
    }
    self->job_count = 0;
    return reserved;
}

void batch_rebind(unrolling *self)
{
    const size_t sides = self->tree.loop->variable_count;
    const size_t count = self->job_count;
    const bool expired = stop_is_due(self->options->stop);
#pragma omp parallel num_threads(self->options->threads) if (count > 64)
    {
        invariant_check_rounding();
#pragma omp for schedule(dynamic, 64) nowait
        for (size_t i = 0; i < count; i++) {
            unroll_cell *cell = &self->tree.cells[self->jobs[i].place.cell];
            if (expired) {
                cell->bounds = (interval){0.0, 1.0};
                cell->plan = PLAN_WALK;
            } else {
                improve_rebind(cell, &self->threads[omp_get_thread_num()], &self->terms,
                               self->boxes + i * sides);
            }
        }
    }
    gather(self);
    self->job_count = 0;
}
