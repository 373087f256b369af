/* Whether a run on a point came so near a discontinuity that rounding may have decided it. */
#ifndef SMALTO_EXPR_MARGINS_H
#define SMALTO_EXPR_MARGINS_H

#include "expr/tape.h"

/* Looks again at the workspace's latest tape_run_point, which was of this tape. `slack` says how
 * far off each slot may be. True if, within that and the rounding of each operation, a comparison,
 * floor, sign, mod or atan2 could jump or a value could cease to exist; also if a value overflowed
 * or memory ran out. The errors are estimates, so this proves nothing. */
bool tape_was_marginal(const tape *code, const double *slack, tape_workspace *space);

#endif
