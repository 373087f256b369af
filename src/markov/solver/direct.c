/* A vector that no step of value iteration raises is an upper bound, since the values are the least
 * such vector. One that a step raises wherever it is positive is a lower bound: where it exceeded
 * the values most, a step could not raise it. Strategy iteration proposes such vectors, and the
 * test of each is made on differences, so that its error is not relative to the values. */
#include "markov/solver/direct.h"

#include <math.h>
#include <stdlib.h>

#include "markov/solver/improve.h"
#include "numeric/rounding.h"

enum {
    MOST_ATTEMPTS = 12
};

static double round_outward(wide x, bound_side side)
{
    const double near = (double)x;
    if (side == SIDE_UPPER) {
        return near < x ? step_up(near) : near;
    }
    return near > x ? step_down(near) : near;
}

static void tighten(reach_run *run, uint32_t state, bound_side side, double bound)
{
    if (side == SIDE_UPPER) {
        run->upper[state] = lesser(run->upper[state], bound);
    } else {
        run->lower[state] = greater(run->lower[state], bound);
    }
}

/* Whether nobody has a choice, and every probability is known to a relative error. */
static bool is_plain_chain(const mdp *model, state_span span)
{
    for (size_t i = 0; i < span.count; i++) {
        const uint32_t first = model->first_row[span.states[i]];
        const mdp_row row = mdp_row_at(model, first);
        if (model->first_row[span.states[i] + 1] != first + 1 || !(row.flags & ROW_POINT)) {
            return false;
        }
        for (uint32_t j = 0; j < row.count; j++) {
            if (row.lo[j] > 0.0 && row.lo[j] < 2.0 * DBL_MIN) {
                return false;
            }
        }
    }
    return true;
}

static void link_chain(chain *system, const reach_run *run, state_span span,
                       const uint32_t *node_of, const double *beyond)
{
    for (uint32_t node = 0; node < span.count; node++) {
        const mdp_row row = mdp_row_at(run->model, run->model->first_row[span.states[node]]);
        for (uint32_t i = 0; i < row.count; i++) {
            if (row.lo[i] > 0.0 && node_of[row.target[i]] != MDP_NONE) {
                chain_link(system, node, node_of[row.target[i]], row.lo[i]);
            } else if (row.lo[i] > 0.0) {
                chain_exit(system, node, row.lo[i], beyond[row.target[i]]);
            }
        }
    }
}

/* A plain chain needs no test, since elimination bounds its own error. */
static bool bound_chain(reach_run *run, state_span span, uint32_t *node_of, bound_side side,
                        uint64_t until)
{
    chain *system = chain_new((uint32_t)span.count);
    wide *value = malloc(span.count * sizeof *value);
    double error = INFINITY;
    bool solved = system != NULL && value != NULL;
    for (uint32_t node = 0; node < span.count; node++) {
        node_of[span.states[node]] = node;
    }
    if (solved) {
        link_chain(system, run, span, node_of, side == SIDE_UPPER ? run->upper : run->lower);
        solved = chain_solve(value, &error, system, run, until) && error < 1e-3;
    }
    error = 1.01 * (error + 2.0 * (double)span.count * MDP_BOUND_ERROR);
    const wide factor = 1 + (wide)(side == SIDE_UPPER ? error : -error);
    for (uint32_t node = 0; node < span.count; node++) {
        node_of[span.states[node]] = MDP_NONE;
        if (solved) {
            tighten(run, span.states[node], side, round_outward(value[node] * factor, side));
        }
    }
    free(value);
    chain_free(system);
    return solved;
}

typedef struct {
    improver game;
    double *differences; /* These three have an item for each position in a row. */
    uint32_t *positions;
    uint32_t *higher;
    uint32_t *choices; /* For each state of the span, the row that its margin is for. */
    double *needed;    /* For each node, the leak that its states ask for. */
} trial;

/* A lower bound on how far one step by the row moves the value `here` towards the truth; infinite
 * for a step that cannot raise an upper bound. */
static double row_margin(const trial *test, mdp_row row, wide here)
{
    const bound_side side = test->game.side;
    const bool nature_max = test->game.run->goal->nature_max;
    for (uint32_t i = 0; i < row.count; i++) {
        const wide difference = improver_value(&test->game, row.target[i]) - here;
        /* One step more covers the rounding of the subtraction. */
        const double rounded = round_outward(difference, side);
        const double outward = side == SIDE_UPPER ? step_up(rounded) : step_down(rounded);
        test->differences[i] = difference == 0 ? 0.0 : outward;
        test->positions[i] = i;
        test->higher[i] = difference > 0;
    }
    row.target = test->positions;
    if (side == SIDE_UPPER && (nature_max ? row_must_stay(row, test->higher, 0)
                                          : row_can_stay(row, test->higher, 0, CERTAINLY))) {
        return INFINITY;
    }
    const double gain = row_bound_near_zero(row, test->differences, nature_max, side);
    return side == SIDE_UPPER ? -gain : gain;
}

static double state_margin(const trial *test, uint32_t state, uint32_t *choice)
{
    const improver *game = &test->game;
    const mdp *model = game->run->model;
    const bool any_row = game->run->goal->strategy_max == (game->side == SIDE_LOWER);
    const wide here = improver_value(game, state);
    const uint32_t first = model->first_row[state];
    if (any_row && game->side == SIDE_LOWER) {
        /* A row that only waits has the margin 0, and would hide how much the taken one lacks. */
        const uint32_t row = game->options[game->taken[game->node_of[state]]].row;
        *choice = row - first;
        return row_margin(test, mdp_row_at(model, row), here);
    }
    double best = any_row ? -INFINITY : INFINITY;
    for (uint32_t r = first; r < model->first_row[state + 1]; r++) {
        const double margin = row_margin(test, mdp_row_at(model, r), here);
        if (any_row ? margin > best : margin < best) {
            best = margin;
            *choice = r - first;
        }
    }
    return best;
}

/* Tests the proposed vector, and asks for a larger leak wherever the margin is thin. */
static bool passes(trial *test)
{
    const improver *game = &test->game;
    bool passed = true;
    for (uint32_t node = 0; node < game->node_count; node++) {
        test->needed[node] = game->leak[node];
    }
    for (size_t i = 0; i < game->span.count; i++) {
        const uint32_t node = game->node_of[game->span.states[i]];
        /* Such a value stands for a lower bound of 0 or less, or an upper bound of 1 or more. */
        if (game->side == SIDE_LOWER ? game->value[node] <= LEAK_SHIFT : game->value[node] >= 1) {
            continue;
        }
        const double margin = state_margin(test, game->span.states[i], &test->choices[i]);
        const double meant = (double)improver_margin(game, node);
        passed &= margin > 0.0;
        if (margin < meant / 2.0) {
            const double leak = game->leak[node] * 4.0 * (1.0 - margin / meant);
            test->needed[node] = greater(test->needed[node], lesser(leak, 1.0));
        }
    }
    return passed;
}

static void adopt(const trial *test)
{
    const improver *game = &test->game;
    reach_run *run = game->run;
    for (size_t i = 0; i < game->span.count; i++) {
        const uint32_t state = game->span.states[i];
        const wide value = improver_value(game, state);
        /* The other states' margins rest on the value before it is rounded. */
        if (game->side == reach_followed_side(run) &&
            (game->side == SIDE_LOWER ? value - LEAK_SHIFT > run->lower[state]
                                      : value < run->upper[state])) {
            run->choice[state] = test->choices[i];
        }
        const double bound = round_outward(value, game->side);
        tighten(run, state, game->side,
                game->side == SIDE_LOWER ? add_down(bound, -LEAK_SHIFT) : bound);
    }
}

/* `ends` is NULL for the lower bound. */
static bool bound_game(reach_run *run, state_span span, const end_set *ends, uint32_t *node_of,
                       uint64_t until)
{
    const size_t longest = run->model->longest_row;
    trial test = {.differences = malloc(longest * sizeof(double)),
                  .positions = malloc(longest * sizeof(uint32_t)),
                  .higher = malloc(longest * sizeof(uint32_t)),
                  .choices = calloc(span.count, sizeof(uint32_t)),
                  .needed = calloc(span.count, sizeof(double))};
    const bool ready = improver_create(&test.game, run, span, ends, node_of) &&
                       test.differences != NULL && test.positions != NULL && test.higher != NULL &&
                       test.choices != NULL && test.needed != NULL &&
                       improver_start(&test.game, until);
    bool proved = false;
    for (int attempt = 0; ready && !proved && attempt < MOST_ATTEMPTS; attempt++) {
        if (!improver_solve(&test.game, until)) {
            break;
        }
        proved = passes(&test);
        for (uint32_t node = 0; node < test.game.node_count; node++) {
            test.game.leak[node] = test.needed[node];
        }
    }
    if (proved) {
        adopt(&test);
    }
    improver_free(&test.game);
    free(test.differences);
    free(test.positions);
    free(test.higher);
    free(test.choices);
    free(test.needed);
    return proved;
}

void direct_solve(reach_run *run, state_span span, end_set *ends, uint32_t *node_of,
                  uint64_t budget)
{
    /* Once one side is within the budget, the other is worth as much again. */
    if (is_plain_chain(run->model, span) &&
        bound_chain(run, span, node_of, SIDE_LOWER, run->work + budget) &&
        bound_chain(run, span, node_of, SIDE_UPPER, run->work + budget)) {
        return;
    }
    const uint64_t until = run->work + budget;
    if ((bound_game(run, span, NULL, node_of, until) || run->work <= until) &&
        run->ended != SOLVE_EXPIRED && ends_find(ends, run, span)) {
        bound_game(run, span, ends, node_of, run->work + 2 * budget);
    }
}
