/* Small models for tests, written with ' for ". */
#ifndef SMALTO_TESTS_MODEL_TOY_H
#define SMALTO_TESTS_MODEL_TOY_H

#include "support/test.h"
#include "system/load.h"
#include "system/run.h"

/* Writes a model file and returns its path. `members` goes on line 1, and each of `initial`,
 * `controller`, `actions`, `next`, `fail` and `horizon` that it does not mention comes from a
 * walker: x starts at 0 and moves by u, the action is "stay" (0) among "up" (1) and "down" (-1),
 * and it fails above 2.5 within 4 steps. To leave one out, mention it in a comment. Beside the file
 * lies net.nnet, whose two outputs are its two inputs. */
const char *toy_file(const char *members);

/* Writes `text`, with " for ', and returns the path. */
const char *toy_save(const char *name, const char *text);

/* Ends the test if the model does not load. The caller frees it. */
model *toy_load(const char *members, const model_overrides *overrides);

/* The probability of failure from `start` with uniform choices, by going through every run. The
 * model has no continuous noise. */
double toy_risk(const model *loop, const double *start);

/* What verify proves of the worst start. */
interval toy_bounds(const model *loop);

/* One seeded run from a random start. */
run_end toy_run(run_trace *trace, const model *loop, unsigned seed);

#define TOY_NETWORK "'network': 'net.nnet', 'inputs': ['x', '1']"
#define TOY_TWO_ACTIONS                                                                            \
    "'actions': [{'name': 'stay', 'set': {'u': 0}}, {'name': 'up', 'set': {'u': 1}}]"
#define TOY_CONTROLS(law) "'controller': {'controls': {'u': '" law "'}} /* 'actions': */"
#define TOY_ODE(members) "'ode': {" members "}, 'period': 1 /* 'next': */"

#endif
