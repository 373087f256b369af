#include "markov/game_solve.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/invariant.h"

enum {
    /* Below this much work, waking other threads costs more than it saves. */
    SHARED_WORK = 200000,
    /* Longer horizons often settle early, so their sketches start close and are thinned. */
    PLANNED_STEPS = 1024
};

static void draw_sketch(game_sketch *sketch, const game_solver *solver)
{
    const size_t count = solver->rules->state_count;
#pragma omp parallel num_threads(solver->threads) if (count > SHARED_WORK)
    {
        invariant_check_rounding();
#pragma omp for nowait
        for (size_t i = 0; i < count; i++) {
            /* A gap must show, however small it is, and subnormal floats are slow. */
            const double lower = solver->values[i][0];
            const double upper = solver->values[i][1];
            sketch[i] = (game_sketch){(float)(lower < -1e-30 ? lower : 0.0),
                                      (float)(upper > 0.0 ? greater(upper, 2e-30) : 0.0)};
        }
    }
}

/* Drops every other sketch. The memory of those dropped moves to the end, for reuse. */
static void thin_sketches(game_solver *solver)
{
    solver->sketch_count = (solver->sketch_count + 1) / 2;
    solver->stride *= 2;
    for (size_t i = 1; i < solver->sketch_count; i++) {
        game_sketch *dropped = solver->sketches[i];
        solver->sketches[i] = solver->sketches[2 * i];
        solver->sketches[2 * i] = dropped;
    }
}

static void keep_sketch(game_solver *solver)
{
    if (solver->sketch_limit == 0) {
        return;
    }
    const bool done = game_solver_done(solver);
    if (solver->rules->layered ? !done : solver->steps >= solver->horizon && solver->steps > 0) {
        return;
    }
    if (solver->steps % solver->stride != 0 && !done) {
        return;
    }
    if (solver->sketch_count == solver->sketch_limit) {
        if (done) {
            solver->sketch_count--;
        } else {
            thin_sketches(solver);
            if (solver->steps % solver->stride != 0) {
                return;
            }
        }
    }
    draw_sketch(solver->sketches[solver->sketch_count++], solver);
    solver->work += 3 * solver->rules->state_count;
}

static bool allocate_sketches(game_solver *solver, size_t limit)
{
    const size_t planned = solver->horizon < PLANNED_STEPS ? solver->horizon : PLANNED_STEPS;
    solver->stride = 1;
    if (limit == 0) {
        return true;
    }
    limit = limit < 2 ? 2 : limit < GAME_MOST_SKETCHES ? limit : GAME_MOST_SKETCHES;
    if (solver->rules->layered || planned == 0) {
        limit = 1;
    } else {
        solver->stride = (planned + limit - 1) / limit;
        if (planned == solver->horizon) {
            limit = (planned + solver->stride - 1) / solver->stride;
        }
    }
    for (; solver->sketch_limit < limit; solver->sketch_limit++) {
        game_sketch *sketch = malloc(solver->rules->state_count * sizeof(game_sketch));
        if (sketch == NULL) {
            return false;
        }
        solver->sketches[solver->sketch_limit] = sketch;
    }
    return true;
}

static void set_last_values(game_solver *solver)
{
    const game *rules = solver->rules;
    for (size_t state = 0; state < rules->state_count; state++) {
        const uint32_t *row = game_row(rules, state);
        const uint8_t end = rules->blocks[state / GAME_BLOCK].end[state % GAME_BLOCK];
        solver->values[state] = row[0] == 0 ? game_set_value(row + 1, solver->values)
                                            : game_value_of(game_end_value(end));
    }
    memcpy(solver->spare, solver->values, rules->state_count * sizeof(game_value));
    memset(solver->changed, true, rules->block_count);
    solver->last_work = 20 * rules->state_count;
    solver->work += solver->last_work;
}

/* The sweeps of a layered game that come before its deepest layer's have nothing to do. */
static size_t idle_sweeps(const game *rules, size_t horizon)
{
    size_t layers = 0;
    for (size_t i = 0; i < rules->block_count; i++) {
        const size_t count = (size_t)rules->blocks[i].most_depth + 1;
        layers = count > layers ? count : layers;
    }
    return rules->layered && horizon > layers ? horizon - layers : 0;
}

bool game_solver_create(game_solver *solver, const game *rules, size_t horizon, size_t sketches,
                        int threads)
{
    *solver = (game_solver){.rules = rules,
                            .horizon = horizon,
                            .steps = idle_sweeps(rules, horizon),
                            .values = malloc(rules->state_count * sizeof(game_value)),
                            .spare = malloc(rules->state_count * sizeof(game_value)),
                            .changed = malloc(rules->block_count * sizeof(bool)),
                            .changing = malloc(rules->block_count * sizeof(bool)),
                            .scratch = calloc((size_t)threads, sizeof(game_scratch))};
    if (solver->values == NULL || solver->spare == NULL || solver->changed == NULL ||
        solver->changing == NULL || solver->scratch == NULL) {
        return false;
    }
    solver->threads = threads;
    const size_t nodes = game_most_nodes(rules);
    for (int i = 0; i < threads; i++) {
        if (!game_scratch_create(&solver->scratch[i], nodes)) {
            return false;
        }
    }
    if (!allocate_sketches(solver, sketches)) {
        return false;
    }
    set_last_values(solver);
    keep_sketch(solver);
    return true;
}

void game_solver_free(game_solver *solver)
{
    for (int i = 0; i < solver->threads; i++) {
        game_scratch_free(&solver->scratch[i]);
    }
    for (size_t i = 0; i < solver->sketch_limit; i++) {
        free(solver->sketches[i]);
    }
    free(solver->scratch);
    free(solver->values);
    free(solver->spare);
    free(solver->changed);
    free(solver->changing);
    *solver = (game_solver){0};
}

static bool reads_a_change(const game_solver *solver, const game_block *block)
{
    for (size_t i = 0; i < block->read_count; i++) {
        if (solver->changed[block->reads[i]]) {
            return true;
        }
    }
    return false;
}

static bool lies_outside(const game_block *block, const uint32_t depths[2])
{
    return block->least_depth > depths[1] || block->most_depth < depths[0];
}

static uint64_t sweep_block(game_solver *solver, game_value *now, size_t index,
                            const uint32_t depths[2], game_scratch *scratch)
{
    const game *rules = solver->rules;
    const game_block *block = &rules->blocks[index];
    solver->changing[index] = false;
    if (lies_outside(block, depths)) {
        return 5;
    }
    if (rules->layered || reads_a_change(solver, block)) {
        return game_sweep_block(now, &solver->changing[index], rules, index, solver->values, depths,
                                scratch);
    }
    if (!solver->changed[index]) {
        return 10 + block->read_count;
    }
    const size_t first = index * GAME_BLOCK;
    memcpy(now + first, solver->values + first, game_block_size(rules, index) * sizeof(game_value));
    return GAME_BLOCK;
}

static uint64_t sweep_blocks(game_solver *solver, game_value *now, const uint32_t depths[2])
{
    const size_t count = solver->rules->block_count;
    uint64_t work = 0;
    if (solver->threads == 1 || solver->last_work < SHARED_WORK) {
        /* Even a parallel region of one thread would dominate a tiny game's sweep. */
        for (size_t i = 0; i < count; i++) {
            work += sweep_block(solver, now, i, depths, solver->scratch);
        }
        return work;
    }
#pragma omp parallel num_threads(solver->threads) reduction(+ : work)
    {
        invariant_check_rounding();
#pragma omp for schedule(dynamic, 32) nowait
        for (size_t i = 0; i < count; i++) {
            work += sweep_block(solver, now, i, depths, &solver->scratch[omp_get_thread_num()]);
        }
    }
    return work;
}

static uint64_t sweep_late_hulls(game_solver *solver, game_value *now, const uint32_t depths[2])
{
    uint64_t work = 0;
    for (size_t index = 0; index < solver->rules->block_count; index++) {
        const game_block *block = &solver->rules->blocks[index];
        if (lies_outside(block, depths)) {
            continue;
        }
        const bool *late = block->late;
        for (size_t left = block->late_count; left > 0; left--, late++) {
            late = memchr(late, true, (size_t)(block->late + GAME_BLOCK - late));
            const size_t i = (size_t)(late - block->late);
            if (block->depth[i] < depths[0] || block->depth[i] > depths[1]) {
                continue;
            }
            const size_t state = index * GAME_BLOCK + i;
            const game_value value = game_set_value(block->code + block->start[i] + 1, now);
            const game_value old = solver->values[state];
            solver->changing[index] |= value[0] != old[0] || value[1] != old[1];
            now[state] = value;
            work += 30;
        }
    }
    return work;
}

void game_solver_sweep(game_solver *solver)
{
    if (game_solver_done(solver)) {
        return;
    }
    const game *rules = solver->rules;
    const size_t taken = solver->horizon - ++solver->steps;
    const uint32_t deepest = taken < UINT32_MAX ? (uint32_t)taken : UINT32_MAX;
    const uint32_t depths[2] = {rules->layered ? deepest : 0, deepest};
    /* A layer reads only the next one, so it can be written in place. */
    game_value *now = rules->layered ? solver->values : solver->spare;

    solver->last_work = 30 + sweep_blocks(solver, now, depths);
    solver->work += solver->last_work + sweep_late_hulls(solver, now, depths);
    if (!rules->layered) {
        bool *changed = solver->changing;
        solver->changing = solver->changed;
        solver->changed = changed;
        solver->spare = solver->values;
        solver->values = now;
        solver->settled = memchr(changed, true, rules->block_count) == NULL;
    }
    keep_sketch(solver);
}

void game_solver_settle(game_solver *solver)
{
    solver->settled = true;
    if (solver->sketch_count > 0) {
        solver->sketch_count -= solver->sketch_count == solver->sketch_limit;
        draw_sketch(solver->sketches[solver->sketch_count++], solver);
    }
}

const game_sketch *game_solver_sketch(const game_solver *solver, size_t steps)
{
    const size_t stride = solver->stride;
    const size_t nearest = steps / stride + (steps % stride > stride / 2);
    return solver->sketches[nearest < solver->sketch_count ? nearest : solver->sketch_count - 1];
}

size_t game_solver_bytes(const game_solver *solver)
{
    const size_t each = 2 * sizeof(game_value) + solver->sketch_limit * sizeof(game_sketch);
    return solver->rules == NULL ? 0 : solver->rules->state_count * each;
}
