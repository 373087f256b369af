/* A vector that no step of value iteration raises is an upper bound, since the values are the least
 * such vector. One that a step raises wherever it is positive is a lower bound: where it exceeded
 * the values most, a step could not raise it. Strategy iteration proposes such vectors, and the
 * test of each is made on differences, so that its error is not relative to the values. */
#include "markov/solver/direct.h"

#include <math.h>
#include <stdlib.h>

#include "base/tuning.h"
#include "markov/solver/steer/strategy_iteration.h"
#include "numeric/rounding.h"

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
                       const uint32_t *position_of, const double *beyond)
{
    for (uint32_t node = 0; node < span.count; node++) {
        const mdp_row row = mdp_row_at(run->model, run->model->first_row[span.states[node]]);
        for (uint32_t i = 0; i < row.count; i++) {
            if (row.lo[i] > 0.0 && position_of[row.target[i]] != MDP_NONE) {
                chain_link(system, node, position_of[row.target[i]], row.lo[i]);
            } else if (row.lo[i] > 0.0) {
                chain_exit(system, node, row.lo[i], beyond[row.target[i]]);
            }
        }
    }
}

/* A plain chain needs no test, since elimination bounds its own error. */
static bool bound_chain(reach_run *run, state_span span, const uint32_t *position_of,
                        bound_side side, uint64_t until)
{
    chain *system = chain_new((uint32_t)span.count);
    wide *value = malloc(span.count * sizeof *value);
    double error = INFINITY;
    bool solved = system != NULL && value != NULL;
    if (solved) {
        link_chain(system, run, span, position_of, side == SIDE_UPPER ? run->upper : run->lower);
        solved = chain_solve(value, &error, system, run, until) && error < 1e-3;
    }
    error = 1.01 * (error + 2.0 * (double)span.count * MDP_BOUND_ERROR);
    const wide factor = 1 + (wide)(side == SIDE_UPPER ? error : -error);
    for (uint32_t node = 0; node < span.count && solved; node++) {
        tighten(run, span.states[node], side, round_outward(value[node] * factor, side));
    }
    free(value);
    chain_free(system);
    return solved;
}

/* A proposed vector of bounds on one side. */
typedef struct {
    reach_run *run;
    state_span span;
    bound_side side;
    const uint32_t *position_of;
    wide *value;      /* These three have an item for each state of the span... */
    uint32_t *choice; /* The row that the margin is for. */
    double *margin;
    double *differences; /* ...and these for each position in a row. */
    uint32_t *positions;
    uint32_t *higher;
} candidate;

static wide value_of(const candidate *test, uint32_t state)
{
    const uint32_t position = test->position_of[state];
    return position != MDP_NONE ? test->value[position]
                                : reach_shifted_bound(test->run, test->side, state);
}

/* A lower bound on how far one step by the row moves the value `here` towards the truth; infinite
 * for a step that cannot raise an upper bound. */
static double row_margin(const candidate *test, mdp_row row, wide here)
{
    const bound_side side = test->side;
    const bool nature_max = test->run->goal->nature_max;
    for (uint32_t i = 0; i < row.count; i++) {
        const wide difference = value_of(test, row.target[i]) - here;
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

static double state_margin(const candidate *test, size_t position)
{
    const mdp *model = test->run->model;
    const bool any_row = test->run->goal->strategy_max == (test->side == SIDE_LOWER);
    const wide here = test->value[position];
    const uint32_t first = model->first_row[test->span.states[position]];
    const uint32_t rows = model->first_row[test->span.states[position] + 1] - first;
    uint32_t *choice = &test->choice[position];
    *choice = *choice < rows ? *choice : 0;
    if (any_row && test->side == SIDE_LOWER) {
        /* A row that only waits has the margin 0, and would hide how much the taken one lacks. */
        return row_margin(test, mdp_row_at(model, first + *choice), here);
    }
    double best = any_row ? -INFINITY : INFINITY;
    for (uint32_t r = 0; r < rows; r++) {
        const double margin = row_margin(test, mdp_row_at(model, first + r), here);
        if (any_row ? margin > best : margin < best) {
            best = margin;
            *choice = r;
        }
    }
    return best;
}

static bool passes(candidate *test)
{
    bool passed = true;
    for (size_t i = 0; i < test->span.count; i++) {
        test->margin[i] = INFINITY;
        passed &= test->value[i] >= 0 && test->value[i] <= 4;
    }
    const bool in_range = passed;
    for (size_t i = 0; i < test->span.count && in_range; i++) {
        /* Other values stand for a lower bound of 0 or less, or an upper bound of 1 or more. */
        if (test->side == SIDE_LOWER ? test->value[i] > LEAK_SHIFT : test->value[i] < 1) {
            test->margin[i] = state_margin(test, i);
            passed &= test->margin[i] > 0.0;
        }
    }
    return passed;
}

static void adopt(const candidate *test)
{
    reach_run *run = test->run;
    for (size_t i = 0; i < test->span.count; i++) {
        const uint32_t state = test->span.states[i];
        const wide value = test->value[i];
        /* The other states' margins rest on the value before it is rounded. */
        if (test->side == reach_followed_side(run) &&
            (test->side == SIDE_LOWER ? value - LEAK_SHIFT > run->lower[state]
                                      : value < run->upper[state])) {
            run->choice[state] = test->choice[i];
        }
        const double bound = round_outward(value, test->side);
        tighten(run, state, test->side,
                test->side == SIDE_LOWER ? add_down(bound, -LEAK_SHIFT) : bound);
    }
}

/* `ends` is NULL for the lower bound. */
static bool bound_game(reach_run *run, state_span span, const end_set *ends,
                       const uint32_t *position_of, uint64_t until)
{
    const size_t longest = run->model->longest_row;
    candidate test = {.run = run,
                      .span = span,
                      .side = ends != NULL ? SIDE_UPPER : SIDE_LOWER,
                      .position_of = position_of,
                      .value = calloc(span.count, sizeof(wide)),
                      .choice = calloc(span.count, sizeof(uint32_t)),
                      .margin = calloc(span.count, sizeof(double)),
                      .differences = malloc(longest * sizeof(double)),
                      .positions = malloc(longest * sizeof(uint32_t)),
                      .higher = malloc(longest * sizeof(uint32_t))};
    strategy_iteration *search = iteration_new(run, span, ends, position_of, until);
    const bool ready = search != NULL && test.value != NULL && test.choice != NULL &&
                       test.margin != NULL && test.differences != NULL && test.positions != NULL &&
                       test.higher != NULL;
    bool proved = false;
    for (int attempt = 0; ready && !proved && attempt < tuning->solver_direct_attempts &&
                          iteration_propose(test.value, test.choice, search, until);
         attempt++) {
        proved = passes(&test);
        iteration_learn(search, test.margin);
    }
    if (proved) {
        adopt(&test);
    }
    iteration_free(search);
    free(test.value);
    free(test.choice);
    free(test.margin);
    free(test.differences);
    free(test.positions);
    free(test.higher);
    return proved;
}

static void bound_span(reach_run *run, state_span span, end_set *ends, const uint32_t *position_of,
                       uint64_t budget)
{
    /* Once one side is within the budget, the other is worth as much again. */
    if (is_plain_chain(run->model, span) &&
        bound_chain(run, span, position_of, SIDE_LOWER, run->work + budget) &&
        bound_chain(run, span, position_of, SIDE_UPPER, run->work + budget)) {
        return;
    }
    const uint64_t until = run->work + budget;
    if ((bound_game(run, span, NULL, position_of, until) || run->work <= until) &&
        run->ended != SOLVE_EXPIRED && ends_find(ends, run, span)) {
        bound_game(run, span, ends, position_of, run->work + 2 * budget);
    }
}

void direct_solve(reach_run *run, state_span span, end_set *ends, uint32_t *position_of,
                  uint64_t budget)
{
    if (span.count == 0) {
        return;
    }
    for (uint32_t i = 0; i < span.count; i++) {
        position_of[span.states[i]] = i;
    }
    bound_span(run, span, ends, position_of, budget);
    for (size_t i = 0; i < span.count; i++) {
        position_of[span.states[i]] = MDP_NONE;
    }
}
