/* A test that looks past the faults. After each step it joins the sets
 * of all outcomes into one, so its cost is linear in the horizon where the tree's is exponential.
 */
#ifndef SMALTO_SYSTEM_STEP_JOINED_REACH_H
#define SMALTO_SYSTEM_STEP_JOINED_REACH_H

#include "system/step.h"

/* Whether no run of a landed, long-lived state set can fail in its last `steps` steps, whichever
 * faults strike. Unless it says so, *survived gets the number of steps that were proved safe. */
bool joined_reach_is_safe(stepper *self, const state_set *runs, size_t steps, size_t *survived);

#endif
