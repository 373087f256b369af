/* Steering a whole tolerance analysis: which probes to make, and in what order. */
#ifndef SMALTO_ANALYSIS_STEER_TOLERANCE_TURNS_H
#define SMALTO_ANALYSIS_STEER_TOLERANCE_TURNS_H

#include "analysis/tolerance_probe.h"

/* Fills the curve and brings the finding's two ends together, within the allowance. If they stay
 * apart, *stopped says why. */
smalto_status tolerance_take_turns(stop_reason *stopped, prober *probes, allowance given,
                                   smalto_error *error);

#endif
