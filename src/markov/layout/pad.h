/* The second half of a layout: every step gets the same length, and the horizon its effect. */
#ifndef SMALTO_MARKOV_LAYOUT_PAD_H
#define SMALTO_MARKOV_LAYOUT_PAD_H

#include "markov/layout/flatten.h"

/* Fills in a layout whose `cell_count` is set, but does not settle it. False if memory ran out or
 * the limit was passed. */
bool pad_steps(layout *result, const unpadded_mdp *steps, const layout_request *request);

#endif
