/* A test that looks past the faults of a continuous controller. After each step it joins the sets
 * of all outcomes into one, so its cost is linear in the horizon where the tree's is exponential.
 */
#ifndef SMALTO_SYSTEM_STEP_BLUR_H
#define SMALTO_SYSTEM_STEP_BLUR_H

#include "system/step.h"

bool blur_applies(const stepper *self);

/* Whether no run of a landed frame can fail in its last `steps` steps, whichever faults strike.
 * Unless it says so, *survived gets the number of steps before the first doubt. */
bool blur_is_safe(stepper *self, const frame *runs, size_t steps, size_t *survived);

#endif
