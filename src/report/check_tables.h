/* The tables that `smalto check` writes. Write errors show on the stream. */
#ifndef SMALTO_REPORT_CHECK_TABLES_H
#define SMALTO_REPORT_CHECK_TABLES_H

#include <stdio.h>

#include "markov/solve.h"

/* state,lower,upper, in digits that read back exactly. */
void check_write_values(FILE *stream, const mdp *process, const solve_result *result);

/* state,step,choice,action. The result must hold a strategy. */
void check_write_strategy(FILE *stream, const mdp *process, const solve_result *result);

#endif
