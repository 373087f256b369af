/* Holding results against the reference. */
#ifndef SMALTO_TESTS_RANDOM_SYSTEMS_EXAMINE_H
#define SMALTO_TESTS_RANDOM_SYSTEMS_EXAMINE_H

#include "random_systems/trial.h"

/* The reference sums probabilities in double precision. */
#define EXAMINE_SUM_ERROR 1e-12

/* Checks results for the trial's model: that their cells tile the box, that their witnesses and
 * verdicts are true, and that all of them hold at starts drawn from the cells of each. False after
 * the first failed check. */
bool examine_results(trial *self, const portfolio_result *results, size_t count);

#endif
