/* The probability of ever failing in a game. */
#ifndef SMALTO_MARKOV_GAME_FOREVER_H
#define SMALTO_MARKOV_GAME_FOREVER_H

#include "base/watch.h"
#include "markov/game_solve.h"

/* Turns the values of a solver that is done into bounds for an endless horizon, however soon the
 * watch ends it. In the game no state fails with no steps left, every depth is 0, and there is no
 * GAME_BEST. False if memory ran out, and then the solver is as it was. */
bool game_solve_forever(game_solver *solver, const watch *limit);

#endif
