#include "abstraction/unroll/residual.h"

#include <stdlib.h>

void symbol_map_of(symbol_map *map, const model *loop, const interval *box)
{
    map->count = 0;
    for (size_t i = 0; i < loop->state_count && map->count < CONSTRAINT_SYMBOLS; i++) {
        if (!interval_is_point(box[i])) {
            map->side[map->count] = (uint16_t)i;
            map->along[map->count++] = midrad_of(box[i]);
        }
    }
}

/* The bytes of the arrays that follow a residual tree's fixed part. */
static size_t array_bytes(size_t node_count, size_t row_numbers, size_t symbols)
{
    return node_count * sizeof(residual_node) + row_numbers * sizeof(double) +
           symbols * (sizeof(midrad) + sizeof(uint16_t));
}

static residual_tree *residual_new(size_t node_count, size_t row_numbers, size_t symbols,
                                   uint32_t epoch)
{
    const size_t bytes = sizeof(residual_tree) + array_bytes(node_count, row_numbers, symbols);
    residual_tree *shape = malloc(bytes);
    if (shape == NULL) {
        return NULL;
    }
    atomic_init(&shape->users, 1);
    shape->bytes = bytes + 2 * sizeof(size_t); /* With what malloc adds. */
    shape->node_count = node_count;
    shape->row_numbers = row_numbers;
    shape->symbols = symbols;
    shape->epoch = epoch;
    shape->rows = (double *)(shape->nodes + node_count);
    shape->along = (midrad *)(shape->rows + row_numbers);
    shape->side = (uint16_t *)(shape->along + symbols);
    return shape;
}

residual_tree *residual_keep(const residual_builder *builder, const symbol_map *map, uint32_t epoch)
{
    residual_tree *shape =
        residual_new(builder->node_count, builder->row_numbers, map->count, epoch);
    if (shape == NULL) {
        return NULL;
    }
    shape->can_guide = builder->can_guide;
    memcpy(shape->nodes, builder->nodes, builder->node_count * sizeof(residual_node));
    if (builder->row_numbers > 0) {
        memcpy(shape->rows, builder->rows, builder->row_numbers * sizeof(double));
    }
    memcpy(shape->along, map->along, map->count * sizeof(midrad));
    memcpy(shape->side, map->side, map->count * sizeof(uint16_t));
    return shape;
}

void residual_pack(packet *message, const residual_tree *shape)
{
    const size_t counts[] = {shape->node_count, shape->row_numbers, shape->symbols, shape->epoch,
                             shape->can_guide};
    PACKET_PUT(message, counts);
    packet_put(message, shape->nodes, array_bytes(counts[0], counts[1], counts[2]));
}

residual_tree *residual_unpack(packet *message)
{
    size_t counts[5];
    PACKET_GET(counts, message);
    const size_t bytes = array_bytes(counts[0], counts[1], counts[2]);
    const void *arrays = packet_view(message, bytes);
    residual_tree *shape =
        arrays != NULL ? residual_new(counts[0], counts[1], counts[2], (uint32_t)counts[3]) : NULL;
    if (shape != NULL) {
        shape->can_guide = counts[4] != 0;
        memcpy(shape->nodes, arrays, bytes);
    }
    return shape;
}

void residual_map(symbol_map *map, const residual_tree *shape)
{
    map->count = shape->symbols;
    for (size_t i = 0; i < shape->symbols; i++) {
        map->side[i] = shape->side[i];
        map->along[i] = shape->along[i];
    }
}

residual_tree *residual_share(residual_tree *shape)
{
    if (shape != NULL) {
        atomic_fetch_add_explicit(&shape->users, 1, memory_order_relaxed);
    }
    return shape;
}

size_t residual_release(residual_tree *shape)
{
    if (shape == NULL || atomic_fetch_sub_explicit(&shape->users, 1, memory_order_acq_rel) > 1) {
        return 0;
    }
    const size_t bytes = shape->bytes;
    free(shape);
    return bytes;
}

typedef struct {
    residual_builder *builder;
    constraints *region;
    const residual_tree *shape;
    bool same_rates;
} restriction;

static const double *row_of(const residual_tree *shape, const residual_node *branch, size_t r)
{
    return shape->rows + branch->first_row + r * (shape->symbols + 2);
}

static bool is_taken(const restriction *task, const residual_node *branch)
{
    const size_t before = task->region->count;
    bool taken = bounds_have_runs(branch->bounds);
    for (size_t r = 0; taken && r < branch->row_count; r++) {
        taken = constraints_add(task->region, row_of(task->shape, branch, r)) != ROW_EXCLUDES;
    }
    task->region->count = before;
    return taken;
}

/* Which of the first 64 branches some run takes; the others always count as taken. */
typedef struct {
    uint64_t bits;
    size_t count;
    const residual_node *last;
} taken_set;

static taken_set taken_branches(const restriction *task, const residual_node *fork)
{
    const bool uncertain = fork->kind == FORK_CASES || fork->kind == FORK_ACTIONS;
    taken_set taken = {0};
    size_t k = 0;
    for (const residual_node *branch = fork + 1; branch < fork + fork->size;
         branch += branch->size) {
        if (!uncertain || k >= 64 || is_taken(task, branch)) {
            taken.bits |= UINT64_C(1) << (k % 64);
            taken.count++;
            taken.last = branch;
        }
        k++;
    }
    return taken;
}

static double branch_share(const restriction *task, const residual_node *fork,
                           const residual_node *branch, size_t count)
{
    if (fork->kind == FORK_RANDOM) {
        return interval_middle(branch->chance);
    }
    if (fork->kind != FORK_FAULTS) {
        return 1.0 / (double)count;
    }
    if (branch->label > 0) {
        return step_rate(task->builder->loop, branch->label - 1).most.hi;
    }
    double rest = 1.0;
    for (branch += branch->size; branch < fork + fork->size; branch += branch->size) {
        rest -= step_rate(task->builder->loop, branch->label - 1).least.lo;
    }
    return greater(rest, 0.0);
}

static bool restrict_node(const restriction *task, const residual_node *old, double weight);

static bool restrict_branches(const restriction *task, const residual_node *fork, taken_set taken,
                              double weight)
{
    const size_t before = task->region->count;
    size_t k = 0;
    for (const residual_node *branch = fork + 1; branch < fork + fork->size;
         branch += branch->size, k++) {
        if (k < 64 && (taken.bits >> k & 1U) == 0) {
            continue;
        }
        if (!residual_add_branch(task->builder, branch->label, branch->chance, branch->ended)) {
            return false;
        }
        for (size_t r = 0; r < branch->row_count; r++) {
            const double *row = row_of(task->shape, branch, r);
            /* A row that holds on the whole box can rule nothing out in any part of it. */
            if (constraints_assume(task->region, row) != ROW_HOLDS) {
                residual_add_row(task->builder, row, row[task->shape->symbols + 1]);
            }
        }
        if (!restrict_node(task, branch, weight * branch_share(task, fork, branch, taken.count))) {
            return false;
        }
        task->region->count = before;
    }
    return true;
}

/* Fills in the fork of the draft's last node. A fork with one branch left is passed over. */
static bool restrict_node(const restriction *task, const residual_node *old, double weight)
{
    residual_builder *builder = task->builder;
    const size_t index = builder->node_count - 1;
    uint16_t action = NO_ACTION;
    uint32_t step = 0;
    while (old->size > 1) {
        task->region->work += 45;
        action = old->action != NO_ACTION || old->step != step ? old->action : action;
        step = old->step;
        const taken_set taken = taken_branches(task, old);
        if (taken.count == 0) {
            residual_collapse(builder, index, NO_RUNS, 0);
            return true;
        }
        if (taken.count == 1 && (old->kind == FORK_CASES || old->kind == FORK_ACTIONS)) {
            const bool chosen = old->kind == FORK_ACTIONS && taken.last->label < NO_ACTION;
            action = chosen ? (uint16_t)taken.last->label : action;
            old = taken.last;
            continue;
        }
        residual_node *node = &builder->nodes[index];
        node->kind = old->kind;
        node->clock = old->clock;
        node->step = step;
        node->action = action;
        if (!restrict_branches(task, old, taken, weight)) {
            return false;
        }
        residual_close(builder, index, task->region, weight, NULL);
        return true;
    }
    task->region->work += 20;
    if ((old->marks & MARK_RATED) != 0 && !task->same_rates && bounds_have_runs(old->bounds)) {
        residual_leaf(builder, index, (interval){0.0, 1.0}, MARK_CUT, weight);
    } else {
        residual_leaf(builder, index, old->bounds, old->marks, weight);
    }
    return true;
}

bool residual_restrict(residual_builder *builder, constraints *region, const residual_tree *shape,
                       const interval *box, uint32_t epoch)
{
    constraints_start(region, shape->symbols);
    for (size_t i = 0; i < shape->symbols; i++) {
        const interval side = box[shape->side[i]];
        const midrad along = shape->along[i];
        /* Each quotient is at most about 1, so this covers its two roundings. */
        const double margin = 8.0 * ROUNDING_UNIT;
        const interval symbol = {(side.lo - along.centre) / along.radius - margin,
                                 (side.hi - along.centre) / along.radius + margin};
        region->box[i] = interval_meet(symbol, region->box[i]);
    }
    region->work += 60;
    const restriction task = {builder, region, shape, shape->epoch == epoch};
    const bool done =
        residual_start(builder, shape->symbols) && restrict_node(&task, shape->nodes, 1.0);
    builder->can_guide = shape->can_guide;
    return done;
}
