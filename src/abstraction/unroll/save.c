#include "abstraction/unroll/save.h"

#include "abstraction/unroll/residual_save.h"

/* The format's numbers, which must not change. */
enum {
    SHAPE_NONE,
    SHAPE_REPEATED,
    SHAPE_NEW
};

/* The cells of one residual tree are mostly neighbours, so `latest` spares most repeats. */
static void save_tree(record_writer *writer, const unrolling *self, uint32_t link,
                      const residual_tree **latest)
{
    const cell_tree *tree = &self->tree;
    for (; (link & LINK_CELL) == 0; link = tree->splits[link].half[1]) {
        record_put_count(writer, 1 + (uint64_t)tree->splits[link].axis);
        save_tree(writer, self, tree->splits[link].half[0], latest);
    }
    const unroll_cell *cell = &tree->cells[link & ~LINK_CELL];
    record_put_count(writer, 0);
    saving_put_interval(writer, cell->bounds);
    record_put_count(writer, cell->effort);
    saving_put_marks(writer, (saved_marks){.detail = cell->detail, .notes = self->notes});
    record_put_count(writer, cell->plan == PLAN_SPLIT ? 1 + (uint64_t)cell->axis : 0);
    const residual_tree *shape = cell->plan == PLAN_SPLIT ? cell->shape : NULL;
    record_put_count(writer, shape == NULL      ? SHAPE_NONE
                             : shape == *latest ? SHAPE_REPEATED
                                                : SHAPE_NEW);
    if (shape != NULL && shape != *latest) {
        residual_save(writer, shape);
        *latest = shape;
    }
}

void unrolling_save(const void *state, record_writer *writer)
{
    const unrolling *self = state;
    const residual_tree *latest = NULL;
    record_put_count(writer, self->work);
    save_tree(writer, self, self->tree.root, &latest);
}

typedef struct {
    unrolling *self;
    packet *record;
    saved_format format;
    residual_tree *latest;
} restorer;

static bool restore_residual(restorer *task)
{
    unrolling *self = task->self;
    self->residual_bytes -= residual_release(task->latest);
    task->latest = residual_restore(task->record, task->format, self->tree.loop, self->terms.epoch);
    self->residual_bytes += task->latest != NULL ? task->latest->bytes : 0;
    return task->latest != NULL || task->record->broken;
}

/* A side that can be halved, as 1 + its index; or 0. */
static size_t restore_axis(const restorer *task)
{
    const cell_tree *tree = &task->self->tree;
    const size_t axis = (size_t)record_get_count(task->record, tree->loop->state_count);
    if (axis > 0 && !cells_can_halve(tree->loop, axis - 1, tree->box[axis - 1])) {
        task->record->broken = true;
    }
    return task->record->broken ? 0 : axis;
}

static bool restore_cell(restorer *task, unroll_cell *cell)
{
    cell->bounds = saving_get_proved(task->record, task->format);
    cell->effort = (uint8_t)record_get_count(task->record, MOST_EFFORT + 2);
    const saved_marks marks = saving_get_marks(task->record, task->format);
    cell->detail = (uint8_t)marks.detail;
    task->self->notes |= marks.notes;
    cell->rated = true;
    const size_t axis = restore_axis(task);
    cell->axis = axis > 0 ? (uint16_t)(axis - 1) : NO_AXIS;
    cell->plan = axis > 0 ? PLAN_SPLIT : bounds_are_final(cell->bounds) ? PLAN_NOTHING : PLAN_WALK;
    const uint64_t shape = record_get_count(task->record, SHAPE_NEW);
    if (shape == SHAPE_NEW && !restore_residual(task)) {
        return false;
    }
    if (task->format == SAVED_UNTRUSTED) {
        cell->plan = PLAN_WALK;
        return true;
    }
    cell->shape = shape != SHAPE_NONE ? residual_share(task->latest) : NULL;
    return true;
}

static bool restore_tree(restorer *task, tree_place place)
{
    cell_tree *tree = &task->self->tree;
    const size_t axis = restore_axis(task);
    if (axis == 0) {
        return restore_cell(task, &tree->cells[place.cell]);
    }
    unroll_cell halves[2] = {tree->cells[place.cell]};
    halves[0].depth++;
    halves[1] = halves[0];
    task->record->broken = halves[0].depth > MOST_DEPTH;
    if (task->record->broken || !cell_tree_reserve(tree, 1)) {
        return task->record->broken;
    }
    cell_tree_split(tree, place, axis - 1, halves);
    const uint32_t added = (uint32_t)tree->cell_count - 1;
    const interval side = tree->box[axis - 1];
    bool restored = true;
    for (uint32_t half = 0; half < 2 && restored; half++) {
        tree->box[axis - 1] = cell_tree_half(tree->loop, axis - 1, side, half);
        restored = restore_tree(
            task, (tree_place){half == 0 ? place.cell : added, 2 * (added - 1) + half});
    }
    tree->box[axis - 1] = side;
    return restored;
}

bool unrolling_restore(unrolling *self, packet *record, saved_format format)
{
    restorer task = {self, record, format, NULL};
    self->work = record_get_count(record, UINT64_MAX / 4);
    const bool restored = restore_tree(&task, (tree_place){0, 0});
    self->residual_bytes -= residual_release(task.latest);
    return restored;
}
