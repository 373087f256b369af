#include "abstraction/cellwise/frame.h"

#include <omp.h>

#include "base/count.h"

bool frame_open_workspaces(cellwise *self)
{
    for (int i = 0; self->client->open != NULL && i < self->options->threads; i++) {
        if (self->workspaces[i] == NULL) {
            self->workspaces[i] =
                self->client->open(self->tree.loop, self->options->stop, &self->room);
        }
        if (self->workspaces[i] == NULL) {
            return false;
        }
    }
    return true;
}

void frame_close_workspaces(cellwise *self)
{
    for (int i = 0; i < self->options->threads && self->workspaces[i] != NULL; i++) {
        self->client->close(self->workspaces[i]);
        self->workspaces[i] = NULL;
    }
}

void frame_rest(cellwise *self)
{
    for (int i = 0; i < self->options->threads && self->workspaces[i] != NULL; i++) {
        if (self->client->rest != NULL) {
            self->client->rest(self->workspaces[i], true);
        }
    }
}

size_t frame_cell_bytes(const model *loop)
{
    /* The cell's place in the final map is counted too. */
    return sizeof(start_cell) + sizeof(tree_split) + (loop->state_count + 1) * sizeof(interval);
}

size_t frame_bytes(const cellwise *self)
{
    const size_t cells = self->tree.cell_count;
    const size_t queue =
        smaller(cells, MOST_JOBS) * self->tree.loop->variable_count * sizeof(interval);
    return cells * frame_cell_bytes(self->tree.loop) + queue + self->data_bytes;
}

void frame_queue(cellwise *self, tree_place place, const interval *box)
{
    const size_t sides = self->tree.loop->variable_count;
    const start_cell *cell = &self->tree.cells[place.cell];
    memcpy(self->boxes + self->job_count * sides, box, sides * sizeof *box);
    self->jobs[self->job_count++] = (queued_job){
        .place = place,
        .splits = cell_splits(&self->terms, cell),
        .axis = cell->axis,
        .cells = {*cell},
    };
}

static cell_thread this_thread(const cellwise *self, queued_job *job)
{
    return (cell_thread){self->client, self->workspaces[omp_get_thread_num()], &job->counts};
}

static void improve_jobs(cellwise *self, const uint16_t *list, size_t count)
{
    const size_t sides = self->tree.loop->variable_count;
    const bool expired = stop_is_due(self->options->stop);
    for (size_t i = 0; i < count; i++) {
        queued_job *job = &self->jobs[list[i]];
        job->skipped = expired;
        if (!expired) {
            const cell_thread thread = this_thread(self, job);
            cell_improve(job->cells, &thread, &self->terms, self->boxes + list[i] * sides);
        }
    }
}

void frame_run(cellwise *self, const uint16_t *list, size_t count)
{
    const size_t grain = 1 + (size_t)(tuning->cell_grain / self->costs.job);
    quota_set(&self->room, self->terms.scratch, self->options->threads);
#pragma omp parallel num_threads(count > grain ? self->options->threads : 1)
    {
        invariant_check_rounding();
#pragma omp for schedule(dynamic) nowait
        for (size_t from = 0; from < count; from += grain) {
            improve_jobs(self, list + from, smaller(grain, count - from));
        }
    }
}

void frame_rebind(cellwise *self)
{
    const size_t sides = self->tree.loop->variable_count;
    const size_t count = self->job_count;
    const bool able = frame_open_workspaces(self) && !stop_is_due(self->options->stop);
#pragma omp parallel num_threads(self->options->threads) if (count > 64)
    {
        invariant_check_rounding();
#pragma omp for schedule(dynamic, 64) nowait
        for (size_t i = 0; i < count; i++) {
            const cell_thread thread = this_thread(self, &self->jobs[i]);
            cell_rebind(&self->tree.cells[self->jobs[i].place.cell], able ? &thread : NULL,
                        &self->terms, self->boxes + i * sides);
        }
    }
    frame_book_counts(self, 0, count);
    self->job_count = 0;
}

uint64_t frame_book_counts(cellwise *self, size_t first, size_t end)
{
    const uint64_t before = self->work;
    self->costs.largest_data /= 2;
    for (size_t i = first; i < end; i++) {
        const cell_counts *counts = &self->jobs[i].counts;
        self->work += counts->work;
        self->notes |= counts->notes;
        self->data_bytes += counts->data_bytes;
        self->costs.steps += counts->steps;
        self->costs.step_work += counts->step_work;
        self->costs.largest_data = larger(self->costs.largest_data, counts->largest_data);
    }
    return self->work - before;
}

void frame_take_tally(cellwise *self)
{
    self->tally = (cell_tally){0};
    for (tree_tour tour = {.tree = &self->tree}; tour_next(&tour);) {
        cell_tally_add(&self->tally, self->tree.loop, tour.box, tour_cell(&tour)->bounds);
    }
    cell_tally_close(&self->tally, self->tree.loop);
    self->work += tuning->cell_tally_cost * self->tree.cell_count;
}
