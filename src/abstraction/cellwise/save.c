/* The frame in a saved run: its work, and its tree in preorder. docs/resume.md has the format. */
#include "abstraction/cellwise/cellwise.h"
#include "abstraction/cellwise/frame.h"

/* The format's numbers, which must not change. */
enum {
    SAVED_NO_DATA,
    SAVED_SAME_DATA, /* The latest that was written. The cells that share it are mostly neighbours.
                      */
    SAVED_NEW_DATA
};

static void save_cell(record_writer *writer, const cellwise *self, const start_cell *cell,
                      const cell_data **latest)
{
    const bool splits = cell->task == TASK_SPLIT;
    saving_put_interval(writer, cell->bounds);
    record_put_count(writer, cell->effort);
    saving_put_marks(writer, (saved_marks){.detail = cell->detail, .notes = self->notes});
    record_put_count(writer, splits ? 1 + (uint64_t)cell->axis : 0);
    const cell_data *data = splits && self->client->save != NULL ? cell->data : NULL;
    record_put_count(writer, data == NULL      ? SAVED_NO_DATA
                             : data == *latest ? SAVED_SAME_DATA
                                               : SAVED_NEW_DATA);
    if (data != NULL && data != *latest) {
        self->client->save(writer, data);
        *latest = data;
    }
}

void cellwise_save(const void *state, record_writer *writer)
{
    const cellwise *self = state;
    const cell_data *latest = NULL;
    record_put_count(writer, self->work);
    for (tree_tour tour = {.tree = &self->tree}; tour_next(&tour);) {
        for (size_t turn = tour.shared; turn < tour.depth; turn++) {
            record_put_count(writer, 1 + (uint64_t)self->tree.path[turn].axis);
        }
        record_put_count(writer, 0);
        save_cell(writer, self, tour_cell(&tour), &latest);
    }
}

typedef struct {
    cellwise *self;
    packet *record;
    saved_format format;
    tree_tour tour;
    cell_data *latest;
} restorer;

/* A side of the present cell that can be halved, or NO_AXIS. */
static size_t restore_axis(const restorer *task)
{
    const model *loop = task->self->tree.loop;
    const size_t axis = (size_t)record_get_count(task->record, loop->state_count);
    if (axis > 0 && (task->tour.depth == CELL_MOST_DEPTH ||
                     !cells_can_halve(loop, axis - 1, task->tour.box[axis - 1]))) {
        task->record->broken = true;
    }
    return axis == 0 || task->record->broken ? NO_AXIS : axis - 1;
}

/* This and the next are false if memory ran out. */
static bool restore_splits(restorer *task)
{
    cell_tree *tree = &task->self->tree;
    for (size_t axis = restore_axis(task); axis != NO_AXIS; axis = restore_axis(task)) {
        if (!cell_tree_reserve(tree, 1)) {
            return false;
        }
        start_cell half = *tour_cell(&task->tour);
        half.depth++;
        cell_tree_split(tree, task->tour.place, axis, (start_cell[]){half, half});
        tour_enter(&task->tour);
    }
    return true;
}

static bool restore_cell(restorer *task)
{
    cellwise *self = task->self;
    start_cell *cell = &self->tree.cells[task->tour.place.cell];
    const bool trusted = task->format != SAVED_UNTRUSTED;
    cell->bounds = saving_get_proved(task->record, task->format);
    cell->rated = true;
    cell->effort = (uint8_t)record_get_count(task->record, CELL_MOST_EFFORT);
    const saved_marks marks = saving_get_marks(task->record, task->format);
    cell->detail = (uint8_t)marks.detail;
    self->notes |= marks.notes;
    const size_t axis = restore_axis(task);
    cell_accept(cell, self->tree.loop, task->tour.box,
                (cell_proposal){axis != NO_AXIS && trusted ? TASK_SPLIT : TASK_BOUND, axis, 0});
    const uint64_t data = record_get_count(
        task->record, self->client->restore != NULL ? SAVED_NEW_DATA : SAVED_NO_DATA);
    if (data == SAVED_NEW_DATA && self->client->restore != NULL) {
        self->data_bytes -= cell_data_release(task->latest);
        task->latest = self->client->restore(task->record, task->format, self->tree.loop);
        if (task->latest == NULL) {
            return task->record->broken;
        }
        self->data_bytes += task->latest->bytes;
    }
    cell->data = data != SAVED_NO_DATA && trusted ? cell_data_share(task->latest) : NULL;
    return true;
}

bool cellwise_restore(void *state, packet *record, saved_format format)
{
    cellwise *self = state;
    restorer task = {self, record, format, {.tree = &self->tree}, NULL};
    self->work = record_get_count(record, UINT64_MAX / 4);
    bool restored = true;
    while (restored && !record->broken && tour_next(&task.tour)) {
        restored = restore_splits(&task) && restore_cell(&task);
    }
    self->data_bytes -= cell_data_release(task.latest);
    frame_take_tally(self);
    return restored;
}
