#include "abstraction/unroll/residual_save.h"

#include "abstraction/unroll/builder.h"
#include "base/count.h"

enum {
    MOST_NESTING = 4000
};

/* The format's numbers, which must not change. It writes FORK_ACTIONS as FORK_CASES. */
enum {
    LEAF_EXPLORED,
    LEAF_CUT,
    LEAF_NO_RUNS,
    FIRST_FORK
};
static const fork_kind forks[] = {FORK_CASES, FORK_WORST, FORK_RANDOM, FORK_FAULTS};

static void save_node(record_writer *writer, const residual_tree *tree, size_t node)
{
    const size_t rows = tree->contexts[node].row_count;
    record_put_count(writer, rows);
    for (size_t i = 0; i < rows * residual_row_size(tree); i++) {
        record_put_number(writer, residual_row(tree, node, 0)[i]);
    }
    const fork_node *fork = &tree->nodes[node];
    if (!bounds_have_runs(tree->bounds[node])) {
        record_put_count(writer, LEAF_NO_RUNS);
        return;
    }
    if (fork->count == 0) {
        record_put_count(writer, (fork->flags & MARK_CUT) != 0 ? LEAF_CUT : LEAF_EXPLORED);
        saving_put_interval(writer, tree->bounds[node]);
        return;
    }
    size_t kind = 3;
    while (kind > 0 && forks[kind] != fork->kind) {
        kind--;
    }
    record_put_count(writer, FIRST_FORK + kind);
    record_put_count(writer, fork->count);
    for (size_t i = fork->first; i < fork->first + fork->count; i++) {
        if (fork->kind == FORK_RANDOM) {
            saving_put_interval(writer, tree->chance[i]);
        } else if (fork->kind == FORK_FAULTS && i > fork->first) {
            record_put_count(writer, tree->nodes[i].label);
        }
        save_node(writer, tree, i);
    }
}

void residual_save(record_writer *writer, const residual_tree *tree)
{
    record_put_count(writer, tree->symbols);
    for (size_t i = 0; i < tree->symbols; i++) {
        record_put_count(writer, tree->side[i]);
        record_put_number(writer, tree->along[i].centre);
        record_put_number(writer, tree->along[i].radius);
    }
    save_node(writer, tree, 0);
}

static void restore_rows(residual_builder *builder, size_t node, packet *record)
{
    const size_t size = residual_row_size(&builder->tree);
    for (uint64_t count = record_get_count(record, UINT8_MAX); count > 0; count--) {
        double row[2 + CONSTRAINT_SYMBOLS] = {0};
        for (size_t i = 0; i < size; i++) {
            row[i] = record_get_number(record);
        }
        residual_add_row(builder, node, row, row[size - 1]);
    }
}

/* False if the record is broken or memory ran out. */
static bool restore_node(residual_builder *builder, size_t node, packet *record,
                         saved_format format, size_t depth)
{
    restore_rows(builder, node, record);
    const uint64_t tag =
        record_get_count(record, depth < MOST_NESTING ? FIRST_FORK + 3 : LEAF_NO_RUNS);
    if (tag < FIRST_FORK) {
        const interval bounds = tag == LEAF_NO_RUNS ? NO_RUNS : saving_get_proved(record, format);
        residual_collapse(builder, node, bounds, MARK_RATED | (tag == LEAF_CUT ? MARK_CUT : 0));
        return !record->broken;
    }
    const fork_kind kind = forks[tag - FIRST_FORK];
    /* Every node that has been promised takes bytes of the record, which bounds their memory. */
    const size_t room = record->size - smaller(builder->unopened, record->size);
    const size_t count = (size_t)record_get_count(record, room);
    const size_t rates = 2 * builder->loop->fault_count;
    record->broken = record->broken || count == 0 || (kind == FORK_FAULTS && rates == 0);
    const size_t first =
        record->broken ? 0 : residual_fork(builder, node, kind, count, NO_POSITION);
    bool restored = first > 0;
    for (size_t i = 0; restored && i < count; i++) {
        const interval chance =
            kind == FORK_RANDOM ? saving_get_bounds(record) : interval_point(1.0);
        const uint64_t label =
            kind == FORK_FAULTS && i > 0 ? record_get_count(record, rates - 1) : 0;
        residual_open(builder, first + i, (uint32_t)label, chance, false);
        restored = restore_node(builder, first + i, record, format, depth + 1);
    }
    if (restored) {
        residual_close(builder, node, count, NULL, 0.0, NULL);
    }
    return restored;
}

residual_tree *residual_restore(packet *record, saved_format format, const model *loop,
                                uint32_t epoch)
{
    symbol_map map = {.count = (size_t)record_get_count(record, CONSTRAINT_SYMBOLS)};
    for (size_t i = 0; i < map.count; i++) {
        map.side[i] = (uint16_t)record_get_count(record, loop->state_count - 1);
        map.along[i].centre = record_get_number(record);
        map.along[i].radius = record_get_number(record);
    }
    residual_builder builder = {.loop = loop};
    const bool restored =
        residual_start(&builder, map.count) && restore_node(&builder, 0, record, format, 0);
    residual_tree *tree = restored ? residual_keep(&builder, &map, epoch) : NULL;
    residual_builder_free(&builder);
    return tree;
}
