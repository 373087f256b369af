/* The insides of an explicit model and of an answer about it, and the way from one to the other. */
#ifndef SMALTO_API_ANSWER_H
#define SMALTO_API_ANSWER_H

#include "api/inputs.h"
#include "api/request.h"
#include "markov/files/read.h"
#include "report/check_summary.h"
#include "smalto/check.h"

struct smalto_markov {
    mdp process;
    read_notes notes;
    smalto_size size;
    input_list inputs;
};

/* A zeroed one is empty. */
struct smalto_answer {
    check_outcome outcome;
    char *property, *name;
    solve_result states;
    size_t state_count; /* 0 if the states' bounds were not kept. */
};

/* Checks, before the work, the files that the request has answer_find write. */
smalto_status answer_check_outputs(const api_request *request, const input_list *inputs,
                                   smalto_error *error);

/* Checks a valid property. The list's first keeps its states' bounds, and is the one that those
 * files describe. Clear the answer either way. */
smalto_status answer_find(smalto_answer *answer, const api_request *request, const mdp *process,
                          const property_list *list, size_t index, smalto_error *error);
void answer_clear(smalto_answer *answer);

#endif
