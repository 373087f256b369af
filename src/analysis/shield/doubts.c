#include "analysis/shield/doubts.h"

#include <stdlib.h>

#include "abstraction/partition/action_values.h"
#include "system/run.h"

enum {
    DECISIONS = 8192, /* Half are first ones. */
    LONGEST_RUN = 256,
    DECISION_WORK = 2000
};

static void sample_run(doubts *sample, partition *best, runner *machine, gsl_rng *generator,
                       double *start, uint64_t work)
{
    const model *loop = best->loop;
    const run_source source = run_random_source(generator);
    const size_t most = sample->count < DECISIONS / 2 && best->work < work / 2 ? 1 : LONGEST_RUN;
    double *state = start + loop->state_count;
    run_random_start(start, loop, generator);
    run_end end = run_begin(machine, state, start);
    for (size_t step = 0; end == RUN_GOING && step < most && step < loop->horizon &&
                          sample->count < DECISIONS && best->work < work;
         step++) {
        memcpy(sample->states + sample->count * loop->variable_count, state,
               loop->variable_count * sizeof *state);
        end = run_step(machine, state, step, &source);
        best->work += DECISION_WORK + run_take_work(machine);
        const size_t action = run_latest_action(machine);
        if (action == RUN_NO_ACTION) {
            return;
        }
        sample->decisions[sample->count++] = (decision){step, (uint32_t)action, 0};
    }
}

bool doubts_sample(doubts *sample, partition *best, uint64_t work)
{
    const model *loop = best->loop;
    *sample = (doubts){.decisions = calloc(DECISIONS, sizeof(decision)),
                       .states = calloc(DECISIONS, loop->variable_count * sizeof(double))};
    gsl_rng generator = {gsl_rng_taus2, malloc(gsl_rng_taus2->size)};
    runner *machine = runner_new(loop, best->options->stop);
    double *start = calloc(loop->state_count + loop->variable_count, sizeof *start);
    const bool ready = sample->decisions != NULL && sample->states != NULL &&
                       generator.state != NULL && machine != NULL && start != NULL;
    if (ready) {
        gsl_rng_set(&generator, 1);
    }
    for (size_t runs = 0; ready && runs < (size_t)2 * DECISIONS && sample->count < DECISIONS &&
                          best->work < work && !stop_is_due(best->options->stop);
         runs++) {
        sample_run(sample, best, machine, &generator, start, work);
    }
    sample->open = sample->count;
    free(generator.state);
    free(start);
    runner_free(machine);
    return ready;
}

void doubts_free(doubts *sample)
{
    free(sample->decisions);
    free(sample->states);
    *sample = (doubts){0};
}

/* 0 if the state's mode has no cells. */
static node_id leaf_at(partition *best, const double *state, size_t step)
{
    const tree *space = &best->space;
    for (size_t i = 0; i < best->loop->variable_count; i++) {
        best->box[i] = interval_point(state[i]);
    }
    node_id at = tree_find_mode(space, best->box, step);
    while (at != 0 && space->nodes[at].child != 0) {
        const tree_node *node = &space->nodes[at];
        at = node->child + (state[space->variables[node->axis]] > node->cut);
    }
    return at;
}

static bool is_in_doubt(partition *best, game_scratch *scratch, node_id leaf, size_t action)
{
    const tree_cell *cell = &best->space.cells[leaf];
    const size_t horizon = best->loop->horizon;
    if (cell->plan == NULL || cell->plan->nodes[0].kind != FORK_BEST || cell->state < GAME_ENDS ||
        best->node_of[cell->state] != leaf || cell->depth >= horizon) {
        return false;
    }
    game_estimate(scratch, &best->rules, cell->state,
                  game_solver_sketch(&best->solver, horizon - cell->depth - 1));
    best->work += 100 + 15 * (uint64_t)cell->plan->node_count;
    const interval least = game_bounds(scratch->nodes[0]);
    const interval own = game_bounds(scratch->nodes[cell->plan->nodes[0].first + action]);
    const double needed = override_gain(override_margin(best->loop), own);
    return own.hi - least.hi > needed && own.lo - least.hi < 0.5 * needed;
}

bool doubts_review(doubts *sample, partition *best)
{
    game_scratch scratch;
    const bool ready = game_scratch_create(&scratch, game_most_nodes(&best->rules));
    sample->open = 0;
    for (size_t i = 0; ready && i < sample->count; i++) {
        decision *made = &sample->decisions[i];
        const node_id leaf =
            leaf_at(best, sample->states + i * best->loop->variable_count, made->step);
        made->leaf = leaf != 0 && is_in_doubt(best, &scratch, leaf, made->action) ? leaf : 0;
        sample->open += made->leaf != 0;
    }
    game_scratch_free(&scratch);
    return ready;
}
