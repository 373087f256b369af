/* Small random games with probabilities in twentieths, and their values by textbook means. */
#ifndef SMALTO_TESTS_MARKOV_ORACLE_H
#define SMALTO_TESTS_MARKOV_ORACLE_H

#include "markov/solve.h"
#include "support/test.h"

enum {
    TOY_STATES = 12,
    TOY_ROWS = 3,
    TOY_SUCCESSORS = 40,
    TOY_UNIT = 20
};

typedef struct {
    size_t count;
    size_t target[TOY_SUCCESSORS];
    int lo[TOY_SUCCESSORS], hi[TOY_SUCCESSORS];
} toy_row;

typedef struct {
    size_t state_count;
    size_t row_count[TOY_STATES];
    toy_row rows[TOY_STATES][TOY_ROWS];
    uint8_t role[TOY_STATES];
} toy_game;

/* It has many zero lower bounds, exact sums of 1 and end components. */
void toy_draw(toy_game *toy, test_random *random, size_t most_successors);

/* Reads the game through a PRISM file. */
void toy_game_load(mdp *process, const toy_game *toy);

/* Value iteration by sorting, for `goal->steps` or until nothing changes. With `followed`, each
 * state takes only the row that its strategy names. */
void toy_solve(long double *value, const toy_game *toy, const solve_goal *goal,
               const solve_result *followed);

/* Reads a model from the texts of its .tra and .lab files, which must be right. */
void load_texts(mdp *process, const char *transitions, const char *labels);

#endif
