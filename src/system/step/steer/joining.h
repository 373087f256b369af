/* When to follow a joined reach set, which is sound on any model. */
#ifndef SMALTO_SYSTEM_STEP_STEER_JOINING_H
#define SMALTO_SYSTEM_STEP_STEER_JOINING_H

#include "system/model.h"

/* `steps` are left, and `safe_moves` is a guess at how many can be proved safe. */
bool joining_pays(const model *loop, size_t steps, size_t safe_moves);

#endif
