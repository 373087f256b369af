#include "abstraction/unroll/save.h"

#include "abstraction/saving.h"

enum {
    MOST_NESTING = 4000
};

/* The format's numbers, which must not change. */
enum {
    SHAPE_NONE,
    SHAPE_REPEATED,
    SHAPE_NEW
};
enum {
    LEAF_EXPLORED,
    LEAF_CUT,
    LEAF_NO_RUNS,
    FIRST_FORK
};
static const fork_kind forks[] = {FORK_CASES, FORK_WORST, FORK_RANDOM, FORK_FAULTS};

static void save_node(record_writer *writer, const residual_tree *shape, const residual_node *node)
{
    const size_t stride = shape->symbols + 2;
    record_put_count(writer, node->row_count);
    for (size_t i = 0; i < node->row_count * stride; i++) {
        record_put_number(writer, shape->rows[node->first_row + i]);
    }
    if (!bounds_have_runs(node->bounds)) {
        record_put_count(writer, LEAF_NO_RUNS);
        return;
    }
    if (node->size == 1) {
        record_put_count(writer, (node->marks & MARK_CUT) != 0 ? LEAF_CUT : LEAF_EXPLORED);
        saving_put_interval(writer, node->bounds);
        return;
    }
    size_t kind = 3;
    while (kind > 0 && forks[kind] != node->kind) {
        kind--;
    }
    size_t count = 0;
    for (const residual_node *branch = node + 1; branch < node + node->size;
         branch += branch->size) {
        count++;
    }
    record_put_count(writer, FIRST_FORK + kind);
    record_put_count(writer, count);
    for (const residual_node *branch = node + 1; branch < node + node->size;
         branch += branch->size) {
        if (node->kind == FORK_RANDOM) {
            saving_put_interval(writer, branch->chance);
        } else if (node->kind == FORK_FAULTS && branch > node + 1) {
            record_put_count(writer, branch->label - 1);
        }
        save_node(writer, shape, branch);
    }
}

static void save_residual(record_writer *writer, const residual_tree *shape)
{
    record_put_count(writer, shape->symbols);
    for (size_t i = 0; i < shape->symbols; i++) {
        record_put_count(writer, shape->side[i]);
        record_put_number(writer, shape->along[i].centre);
        record_put_number(writer, shape->along[i].radius);
    }
    save_node(writer, shape, shape->nodes);
}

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
        save_residual(writer, shape);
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
    residual_builder *builder;
    constraints *region;
    residual_tree *latest;
} restorer;

static void restore_rows(const restorer *task)
{
    const size_t symbols = task->builder->symbols;
    for (uint64_t count = record_get_count(task->record, UINT8_MAX); count > 0; count--) {
        double row[2 + CONSTRAINT_SYMBOLS] = {0};
        for (size_t i = 0; i < symbols + 2; i++) {
            row[i] = record_get_number(task->record);
        }
        residual_add_row(task->builder, row, row[symbols + 1]);
    }
}

/* Fills in the draft's last node. False if memory ran out. */
static bool restore_node(const restorer *task, size_t depth)
{
    packet *record = task->record;
    residual_builder *builder = task->builder;
    const size_t index = builder->node_count - 1;
    restore_rows(task);
    const uint64_t kind =
        record_get_count(record, depth < MOST_NESTING ? FIRST_FORK + 3 : LEAF_NO_RUNS);
    if (kind < FIRST_FORK) {
        const interval bounds =
            kind == LEAF_NO_RUNS ? NO_RUNS : saving_get_proved(record, task->format);
        residual_collapse(builder, index, bounds, MARK_RATED | (kind == LEAF_CUT ? MARK_CUT : 0));
        return true;
    }
    const fork_kind fork = forks[kind - FIRST_FORK];
    const uint64_t count = record_get_count(record, record->size);
    const size_t rates = 2 * builder->loop->fault_count;
    record->broken = record->broken || count == 0 || (fork == FORK_FAULTS && rates == 0);
    builder->nodes[index].kind = (uint8_t)fork;
    for (uint64_t i = 0; i < count && !record->broken; i++) {
        const interval chance =
            fork == FORK_RANDOM ? saving_get_bounds(record) : interval_point(1.0);
        const uint64_t label =
            fork == FORK_FAULTS && i > 0 ? 1 + record_get_count(record, rates - 1) : 0;
        if (!residual_add_branch(builder, (uint32_t)label, chance, false) ||
            !restore_node(task, depth + 1)) {
            return false;
        }
    }
    if (!record->broken) {
        residual_close(builder, index, task->region, 0.0, NULL);
    }
    return true;
}

static bool restore_residual(restorer *task)
{
    packet *record = task->record;
    symbol_map map = {.count = (size_t)record_get_count(record, CONSTRAINT_SYMBOLS)};
    for (size_t i = 0; i < map.count; i++) {
        map.side[i] = (uint16_t)record_get_count(record, task->builder->loop->state_count - 1);
        map.along[i].centre = record_get_number(record);
        map.along[i].radius = record_get_number(record);
    }
    constraints_start(task->region, map.count);
    if (!residual_start(task->builder, map.count) || !restore_node(task, 0)) {
        return false;
    }
    task->builder->can_guide = false;
    task->self->residual_bytes -= residual_release(task->latest);
    task->latest =
        record->broken ? NULL : residual_keep(task->builder, &map, task->self->terms.epoch);
    task->self->residual_bytes += task->latest != NULL ? task->latest->bytes : 0;
    return task->latest != NULL || record->broken;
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
    walker *tools = &self->threads[0].walking;
    restorer task = {self, record, format, &tools->builder, &tools->region, NULL};
    self->work = record_get_count(record, UINT64_MAX / 4);
    const bool restored = restore_tree(&task, (tree_place){0, 0});
    self->residual_bytes -= residual_release(task.latest);
    return restored;
}
