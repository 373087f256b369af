/* Jobs depend only on their own cell and are merged in order, so threads change no result. */
#include "abstraction/unroll/batch.h"

#include <omp.h>

#include "abstraction/unroll/remote.h"
#include "base/invariant.h"

enum {
    /* Work between two looks at the clock, and the least that is worth waking threads for. */
    GRAIN = 50000
};

size_t batch_cell_bytes(const model *loop)
{
    /* The cell's place in the final map is counted too. */
    return sizeof(unroll_cell) + sizeof(tree_split) + (loop->state_count + 1) * sizeof(interval);
}

size_t batch_bytes(const unrolling *self)
{
    return self->tree.cell_count * batch_cell_bytes(self->tree.loop) + self->outline_bytes;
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
    for (int i = 0; i < self->settings->threads; i++) {
        improver *thread = &self->threads[i];
        counts.work += walker_take_work(&thread->walking);
        if (thread->walking.system != NULL) {
            counts.notes |= stepper_take_notes(thread->walking.system);
        }
        counts.walk_work += thread->walk_work;
        counts.steps += thread->steps;
        self->outline_bytes += thread->bytes_kept - thread->bytes_freed;
        thread->walk_work = 0;
        thread->steps = thread->bytes_kept = thread->bytes_freed = 0;
    }
    return counts;
}

/* Empties the queue, and returns the work that it took. */
static uint64_t gather(unrolling *self)
{
    const batch_counts counts = batch_take_counts(self);
    self->work += counts.work;
    self->walk_work += counts.walk_work;
    self->walk_steps += counts.steps;
    self->notes |= counts.notes;
    self->job_count = 0;
    return counts.work;
}

static void improve_jobs(unrolling *self, size_t first, size_t end)
{
    const size_t sides = self->tree.loop->variable_count;
    const bool expired = watch_expired(self->settings->limit);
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
#pragma omp parallel num_threads(end - first > grain ? self->settings->threads : 1)
    {
        invariant_check_rounding();
#pragma omp for schedule(dynamic) nowait
        for (size_t from = first; from < end; from += grain) {
            improve_jobs(self, from, from + grain < end ? from + grain : end);
        }
    }
}

bool batch_improve(unrolling *self)
{
    const size_t count = self->job_count;
    if (count == 0 || !cell_tree_reserve(&self->tree, count)) {
        self->job_count = 0;
        return count == 0;
    }
    if (self->settings->team == NULL || !remote_improve(self, self->settings->team)) {
        batch_run(self, 0, count);
    }
    for (size_t i = 0; i < count; i++) {
        const batch_job *job = &self->jobs[i];
        if (job->splits && !job->skipped) {
            cell_tree_split(&self->tree, job->place, job->axis, job->cells);
        } else {
            self->tree.cells[job->place.cell] = job->cells[0];
        }
    }
    self->job_cost = 0.5 * self->job_cost + 0.5 * (double)gather(self) / (double)count + 1.0;
    return true;
}

void batch_rebind(unrolling *self)
{
    const size_t sides = self->tree.loop->variable_count;
    const size_t count = self->job_count;
    const bool expired = watch_expired(self->settings->limit);
#pragma omp parallel num_threads(self->settings->threads) if (count > 64)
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
}
