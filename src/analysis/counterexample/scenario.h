/* The draws of one run, written down so that it can be taken again. */
#ifndef SMALTO_ANALYSIS_COUNTEREXAMPLE_SCENARIO_H
#define SMALTO_ANALYSIS_COUNTEREXAMPLE_SCENARIO_H

#include "analysis/counterexample.h"

/* Each step has a line of `width` numbers: a value for each noise; from `struck`, 1 for each fault
 * that strikes; from `replacement`, each random replacement's action; at `action`, a softmax's
 * choice. NaN stands for no fault, or for the likeliest draw. */
typedef struct {
    const model *loop;
    size_t struck, replacement, action, width;
    size_t steps, capacity;
    double *lines;
} scenario;

/* An empty scenario, which needs no freeing until it is resized. */
scenario scenario_for(const model *loop);
void scenario_free(scenario *draws);

/* New lines are blank. False if memory ran out. */
bool scenario_resize(scenario *draws, size_t steps);

static inline double *scenario_line(const scenario *draws, size_t step)
{
    return draws->lines + step * draws->width;
}

/* Follows the scenario wherever it can. A fault that cannot strike is passed over. */
run_source scenario_source(scenario *draws);

/* The index of the discrete noise's value that is nearest to `value`. */
size_t scenario_value_index(const model_noise *noise, double value);

/* Takes the run in double precision, and if it fails, again in interval arithmetic. It replaces
 * what `result` held. */
smalto_status scenario_perform(counterexample *result, scenario *draws, const double *start,
                               const stop_token *stop, smalto_error *error);

#endif
