#include "abstraction/unroll/outline.h"

#include <stdlib.h>

void symbol_map_of(symbol_map *map, const model *loop, const interval *box)
{
    map->count = 0;
    for (size_t i = 0; i < loop->state_count && map->count < CONSTRAINT_SYMBOLS; i++) {
        if (!interval_is_point(box[i])) {
            map->side[map->count] = (uint16_t)i;
            map->along[map->count++] = spread_of(box[i]);
        }
    }
}

/* The bytes of the arrays that follow an outline's fixed part. */
static size_t array_bytes(size_t node_count, size_t row_numbers, size_t symbols)
{
    return node_count * sizeof(outline_node) + row_numbers * sizeof(double) +
           symbols * (sizeof(spread) + sizeof(uint16_t));
}

static outline *outline_new(size_t node_count, size_t row_numbers, size_t symbols, uint32_t epoch)
{
    const size_t bytes = sizeof(outline) + array_bytes(node_count, row_numbers, symbols);
    outline *shape = malloc(bytes);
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
    shape->along = (spread *)(shape->rows + row_numbers);
    shape->side = (uint16_t *)(shape->along + symbols);
    return shape;
}

outline *outline_keep(const draft *sketch, const symbol_map *map, uint32_t epoch)
{
    outline *shape = outline_new(sketch->node_count, sketch->row_numbers, map->count, epoch);
    if (shape == NULL) {
        return NULL;
    }
    shape->can_guide = sketch->can_guide;
    memcpy(shape->nodes, sketch->nodes, sketch->node_count * sizeof(outline_node));
    if (sketch->row_numbers > 0) {
        memcpy(shape->rows, sketch->rows, sketch->row_numbers * sizeof(double));
    }
    memcpy(shape->along, map->along, map->count * sizeof(spread));
    memcpy(shape->side, map->side, map->count * sizeof(uint16_t));
    return shape;
}

void outline_pack(packet *message, const outline *shape)
{
    const size_t counts[] = {shape->node_count, shape->row_numbers, shape->symbols, shape->epoch,
                             shape->can_guide};
    PACKET_PUT(message, counts);
    packet_put(message, shape->nodes, array_bytes(counts[0], counts[1], counts[2]));
}

outline *outline_unpack(packet *message)
{
    size_t counts[5];
    PACKET_GET(counts, message);
    const size_t bytes = array_bytes(counts[0], counts[1], counts[2]);
    const void *arrays = packet_view(message, bytes);
    outline *shape =
        arrays != NULL ? outline_new(counts[0], counts[1], counts[2], (uint32_t)counts[3]) : NULL;
    if (shape != NULL) {
        shape->can_guide = counts[4] != 0;
        memcpy(shape->nodes, arrays, bytes);
    }
    return shape;
}

void outline_map(symbol_map *map, const outline *shape)
{
    map->count = shape->symbols;
    for (size_t i = 0; i < shape->symbols; i++) {
        map->side[i] = shape->side[i];
        map->along[i] = shape->along[i];
    }
}

outline *outline_share(outline *shape)
{
    if (shape != NULL) {
        atomic_fetch_add_explicit(&shape->users, 1, memory_order_relaxed);
    }
    return shape;
}

size_t outline_release(outline *shape)
{
    if (shape == NULL || atomic_fetch_sub_explicit(&shape->users, 1, memory_order_acq_rel) > 1) {
        return 0;
    }
    const size_t bytes = shape->bytes;
    free(shape);
    return bytes;
}

typedef struct {
    draft *sketch;
    constraints *region;
    const outline *shape;
    bool same_rates;
} restriction;

static const double *row_of(const outline *shape, const outline_node *branch, size_t r)
{
    return shape->rows + branch->first_row + r * (shape->symbols + 2);
}

static bool is_taken(const restriction *task, const outline_node *branch)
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
    const outline_node *last;
} taken_set;

static taken_set taken_branches(const restriction *task, const outline_node *fork)
{
    const bool uncertain = fork->kind == FORK_CASES || fork->kind == FORK_ACTIONS;
    taken_set taken = {0};
    size_t k = 0;
    for (const outline_node *branch = fork + 1; branch < fork + fork->size;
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

static double branch_share(const restriction *task, const outline_node *fork,
                           const outline_node *branch, size_t count)
{
    if (fork->kind == FORK_RANDOM) {
        return interval_middle(branch->chance);
    }
    if (fork->kind != FORK_FAULTS) {
        return 1.0 / (double)count;
    }
    if (branch->label > 0) {
        return step_rate(task->sketch->loop, branch->label - 1).most.hi;
    }
    double rest = 1.0;
    for (branch += branch->size; branch < fork + fork->size; branch += branch->size) {
        rest -= step_rate(task->sketch->loop, branch->label - 1).least.lo;
    }
    return greater(rest, 0.0);
}

static bool restrict_node(const restriction *task, const outline_node *old, double weight);

static bool restrict_branches(const restriction *task, const outline_node *fork, taken_set taken,
                              double weight)
{
    const size_t before = task->region->count;
    size_t k = 0;
    for (const outline_node *branch = fork + 1; branch < fork + fork->size;
         branch += branch->size, k++) {
        if (k < 64 && (taken.bits >> k & 1U) == 0) {
            continue;
        }
        if (!draft_add_branch(task->sketch, branch->label, branch->chance, branch->ended)) {
            return false;
        }
        for (size_t r = 0; r < branch->row_count; r++) {
            const double *row = row_of(task->shape, branch, r);
            /* A row that holds on the whole box can rule nothing out in any part of it. */
            if (constraints_assume(task->region, row) != ROW_HOLDS) {
                draft_add_row(task->sketch, row, row[task->shape->symbols + 1]);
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
static bool restrict_node(const restriction *task, const outline_node *old, double weight)
{
    draft *sketch = task->sketch;
    const size_t index = sketch->node_count - 1;
    uint16_t action = NO_ACTION;
    uint32_t step = 0;
    while (old->size > 1) {
        task->region->work += 45;
        action = old->action != NO_ACTION || old->step != step ? old->action : action;
        step = old->step;
        const taken_set taken = taken_branches(task, old);
        if (taken.count == 0) {
            draft_collapse(sketch, index, NO_RUNS, 0);
            return true;
        }
        if (taken.count == 1 && (old->kind == FORK_CASES || old->kind == FORK_ACTIONS)) {
            const bool chosen = old->kind == FORK_ACTIONS && taken.last->label < NO_ACTION;
            action = chosen ? (uint16_t)taken.last->label : action;
            old = taken.last;
            continue;
        }
        outline_node *node = &sketch->nodes[index];
        node->kind = old->kind;
        node->clock = old->clock;
        node->step = step;
        node->action = action;
        if (!restrict_branches(task, old, taken, weight)) {
            return false;
        }
        draft_close(sketch, index, task->region, weight, NULL);
        return true;
    }
    task->region->work += 20;
    if ((old->marks & MARK_RATED) != 0 && !task->same_rates && bounds_have_runs(old->bounds)) {
        draft_leaf(sketch, index, (interval){0.0, 1.0}, MARK_CUT, weight);
    } else {
        draft_leaf(sketch, index, old->bounds, old->marks, weight);
    }
    return true;
}

bool outline_restrict(draft *sketch, constraints *region, const outline *shape, const interval *box,
                      uint32_t epoch)
{
    constraints_start(region, shape->symbols);
    for (size_t i = 0; i < shape->symbols; i++) {
        const interval side = box[shape->side[i]];
        const spread along = shape->along[i];
        /* Each quotient is at most about 1, so this covers its two roundings. */
        const double margin = 8.0 * ROUNDING_UNIT;
        const interval symbol = {(side.lo - along.centre) / along.radius - margin,
                                 (side.hi - along.centre) / along.radius + margin};
        region->box[i] = interval_meet(symbol, region->box[i]);
    }
    region->work += 60;
    const restriction task = {sketch, region, shape, shape->epoch == epoch};
    const bool done =
        draft_start(sketch, shape->symbols) && restrict_node(&task, shape->nodes, 1.0);
    sketch->can_guide = shape->can_guide;
    return done;
}
