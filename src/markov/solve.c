#include "markov/solve.h"

#include <stdlib.h>

#include "markov/bounds.h"
#include "markov/solver/bounded.h"
#include "markov/solver/unbounded.h"

smalto_status solve_reach(solve_result *result, const mdp *model, const solve_goal *goal,
                          const solve_settings *settings, smalto_error *error)
{
    *result = (solve_result){.lower = calloc(model->state_count, sizeof(double)),
                             .upper = calloc(model->state_count, sizeof(double))};
    const bool solved =
        result->lower != NULL && result->upper != NULL &&
        (goal->steps == SOLVE_UNBOUNDED ? unbounded_solve(result, model, goal, settings)
                                        : bounded_solve(result, model, goal, settings));
    if (!solved) {
        solve_result_free(result);
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < model->state_count; i++) {
        bounds_check((interval){result->lower[i], result->upper[i]}, "a state's probability");
    }
    const smalto_status status = invariant_status(error);
    if (status != SMALTO_OK) {
        solve_result_free(result);
    }
    return status;
}

const char *solve_end_name(solve_end ended)
{
    static const char *const NAMES[] = {[SOLVE_PRECISE] = "precision",
                                        [SOLVE_STALLED] = "stalled",
                                        [SOLVE_WORK] = "work",
                                        [SOLVE_EXPIRED] = "time"};
    return NAMES[ended];
}

void solve_result_free(solve_result *result)
{
    free(result->lower);
    free(result->upper);
    free(result->strategy);
    *result = (solve_result){0};
}
