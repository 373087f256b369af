/* The probability of ever failing in a game. */
#ifndef SMALTO_MARKOV_GAME_FOREVER_H
#define SMALTO_MARKOV_GAME_FOREVER_H

#include "base/stop_token.h"
#include "markov/game_solve.h"

typedef struct {
    const stop_token *stop; /* May be NULL. */
    uint64_t work;
    size_t bytes;
} forever_limits;

typedef enum {
    FOREVER_SOLVED,
    FOREVER_EXPIRED,
    FOREVER_NO_WORK, /* There is too little even to begin. */
    FOREVER_NO_MEMORY
} forever_end;

/* Turns the values of a solver that is done into bounds for an endless horizon, however soon the
 * stop token or the work ends it. In the game no state fails with no steps left, every depth is 0,
 * and there is no GAME_BEST. Unless it is solved, the values are as they were. *bytes is about the
 * most memory that it held. */
forever_end game_solve_forever(game_solver *solver, const forever_limits *limits, size_t *bytes);

#endif
