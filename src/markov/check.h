/* Checking a property on a settled model that has states labelled "init". */
#ifndef SMALTO_MARKOV_CHECK_H
#define SMALTO_MARKOV_CHECK_H

#include "markov/property.h"

typedef enum {
    ANSWER_NONE, /* The property asks for a value. */
    ANSWER_TRUE, /* Its bound holds at every initial state. */
    ANSWER_FALSE,
    ANSWER_UNDECIDED
} check_answer;

typedef struct {
    solve_result states; /* Free it with solve_result_free. */
    interval initial;    /* Encloses the value at every initial state. */
    check_answer answer;
} check_result;

/* "true", "false" or "undecided"; NULL for ANSWER_NONE. */
const char *check_answer_name(check_answer answer);

/* A limit on work that only a question beyond this solver's reach should meet: about a minute, or
 * more for a large model or step bound. */
uint64_t check_default_work(const mdp *model, const property *asked);

/* Refuses a property that names a label the model lacks, or leaves open who resolves its choices.
 */
smalto_status check_validate(const mdp *model, const property_list *list, size_t index,
                             smalto_error *error);

/* Checks a valid property. It goes beyond the precision where that may decide the bound, or give a
 * small step-bounded probability its leading digits. */
smalto_status check_property(check_result *result, const mdp *model, const property_list *list,
                             size_t index, const solve_settings *settings, smalto_error *error);

#endif
