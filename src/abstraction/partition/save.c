#include "abstraction/partition/save.h"

#include "abstraction/partition/starts.h"
#include "abstraction/saving.h"

enum {
    MOST_NESTING = 20000
};

static void save_nodes(record_writer *writer, const partition *self, node_id at)
{
    const kd_tree *space = &self->space;
    for (; space->nodes[at].child != 0; at = space->nodes[at].child + 1) {
        const tree_node *node = &space->nodes[at];
        record_put_count(writer, 1 + 2 * (uint64_t)node->axis + node->ties_high);
        record_put_number(writer, node->cut);
        save_nodes(writer, self, node->child);
    }
    const tree_cell *cell = &space->cells[at];
    record_put_count(writer, 0);
    saving_put_marks(writer, (saved_marks){cell->detail, self->notes, partition_part(space, at)});
    if (cell->start) {
        saving_put_interval(writer, cell->bounds);
    }
}

void partition_save(const void *handle, record_writer *writer)
{
    const partition *self = handle;
    const kd_tree *space = &self->space;
    const size_t modes = space->start_count > 0 ? space->mode_count : 0;
    record_put_count(writer, self->work);
    record_put_count(writer, modes);
    for (size_t mode = 0; mode < modes; mode++) {
        record_put_count(writer, space->modes[mode].step);
        const interval *sides = tree_core(space, mode) - space->key_size;
        for (size_t i = 0; i < space->key_size + 2 * space->axes; i++) {
            saving_put_interval(writer, sides[i]);
        }
        save_nodes(writer, self, space->modes[mode].root);
    }
}

static void restore_leaf(partition *self, packet *record, saved_format format, node_id at)
{
    tree_cell *cell = &self->space.cells[at];
    const saved_marks marks = saving_get_marks(record, format);
    cell->detail = (uint8_t)marks.detail;
    self->notes |= marks.notes;
    cell->never_fails = marks.part != PART_NONE;
    cell->on_arrival = marks.part == PART_INNER ? MAY_GO_ON | MAY_END_SAFE : cell->on_arrival;
    record->broken = record->broken || self->space.nodes[at].child != 0;
    cell->bounds = cell->start ? saving_get_proved(record, format) : cell->bounds;
}

/* The cuts that tree_add_starts has made must be the saved ones. False if memory ran out. */
static bool restore_nodes(partition *self, packet *record, saved_format format, node_id at,
                          size_t depth)
{
    kd_tree *space = &self->space;
    const uint64_t code = record_get_count(record, depth < MOST_NESTING ? 2 * space->axes : 0);
    if (code == 0) {
        restore_leaf(self, record, format, at);
        return true;
    }
    const size_t axis = (size_t)(code - 1) / 2;
    double cut = record_get_number(record);
    const tree_node added = space->nodes[at];
    if (format == SAVED_UNTRUSTED) {
        /* The initial box may differ in the last place. */
        const interval side = tree_box(space, at)[axis];
        cut = added.child != 0 ? added.cut : lesser(greater(cut, side.lo), side.hi);
    }
    const bool fits = added.child != 0
                          ? added.axis == axis && added.cut == cut
                          : isfinite(cut) && interval_contains(tree_box(space, at)[axis], cut);
    record->broken = record->broken || !fits;
    if (record->broken) {
        return true;
    }
    const node_id low =
        added.child != 0 ? added.child : tree_cut(space, at, axis, cut, code % 2 == 0);
    return low != 0 && restore_nodes(self, record, format, low, depth + 1) &&
           restore_nodes(self, record, format, low + 1, depth + 1);
}

/* Format 1 has one memory of a burst for each family of groups, and they end the key. */
static size_t count_unsaved_memories(const model *loop, saved_format format)
{
    size_t count = 0;
    for (size_t i = 0; format == SAVED_UNTRUSTED && i < loop->group_count; i++) {
        count += loop->groups[i].remembers && loop->groups[i].follows_kin;
    }
    return count;
}

/* Moves each of those to the memory of its fault's own group. */
static void sort_memories(partition *self, size_t unsaved)
{
    const model *loop = self->loop;
    size_t first = loop->variable_count;
    for (size_t i = 0; i < loop->group_count; i++) {
        first -= loop->groups[i].remembers;
    }
    for (size_t i = loop->variable_count; i-- > first;) {
        const double burst = i < loop->variable_count - unsaved ? self->box[i].lo : 0.0;
        self->box[i] = interval_point(0.0);
        for (const model_group *group = loop->groups; group < loop->groups + loop->group_count;
             group++) {
            for (size_t k = 0; group->remembers && k < group->count; k++) {
                if (burst == (double)(group->faults[k] + 1)) {
                    self->box[group->memory] = interval_point(burst);
                }
            }
        }
    }
}

static bool restore_mode(partition *self, packet *record, saved_format format, size_t mode)
{
    kd_tree *space = &self->space;
    const size_t step = (size_t)record_get_count(record, partition_horizon(self));
    const size_t unsaved = count_unsaved_memories(self->loop, format);
    for (size_t i = 0; i < space->key_size - unsaved; i++) {
        const interval key = saving_get_interval(record);
        record->broken = record->broken || !(key.lo <= key.hi && interval_is_bounded(key));
        self->box[space->variables[space->axes + i]] = key;
    }
    if (record->broken) {
        return true;
    }
    if (unsaved > 0) {
        sort_memories(self, unsaved);
    }
    if (mode == space->mode_count && tree_add_mode(space, self->box, step) == 0) {
        return false;
    }
    /* The core, then the reach. */
    for (size_t i = 0; i < 2 * space->axes; i++) {
        tree_core(space, mode)[i] = saving_get_interval(record);
    }
    return restore_nodes(self, record, format, space->modes[mode].root, 0);
}

bool partition_restore(void *handle, packet *record, saved_format format)
{
    partition *self = handle;
    self->work = record_get_count(record, UINT64_MAX / 4);
    const size_t modes = (size_t)record_get_count(record, record->size);
    if (modes == 0) {
        return true;
    }
    record->broken = tree_count_starts(self->loop) > (double)modes;
    bool restored = record->broken || tree_add_starts(&self->space);
    for (size_t mode = 0; mode < modes && restored && !record->broken; mode++) {
        restored = restore_mode(self, record, format, mode);
    }
    self->stage = STAGE_BUILD;
    partition_count(self);
    return restored;
}
