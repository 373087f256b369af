/* The second half of a layout: every step gets the same length, and the horizon its effect. */
#ifndef SMALTO_MARKOV_LAYOUT_PACE_H
#define SMALTO_MARKOV_LAYOUT_PACE_H

#include "markov/layout/flatten.h"

/* Fills in a layout whose `cell_count` is set, but does not settle it. False if memory ran out or
 * the limit was passed. */
bool pace_draft(layout *result, const draft *steps, const layout_request *request);

#endif
