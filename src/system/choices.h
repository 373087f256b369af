/* What the controller may choose on a set of states. */
#ifndef SMALTO_SYSTEM_CHOICES_H
#define SMALTO_SYSTEM_CHOICES_H

#include "system/shield.h"
#include "system/step.h"

/* At least the actions that the controller can choose in `box`, which has variable_count sides,
 * under any noise and sensor fault, and before any shield. The model passes shield_check_model, and
 * the stepper is not one with `free_action`. */
action_set step_choices(stepper *self, const interval *box, size_t step);

#endif
