/* Model-checking explicit Markov models. */
#ifndef SMALTO_CHECK_H
#define SMALTO_CHECK_H

#include "smalto/options.h"

SMALTO_BEGIN

typedef struct smalto_markov smalto_markov;
typedef struct smalto_answer smalto_answer;

/* Reads a DTMC, MDP, interval DTMC or IMDP from a PRISM .tra file, with its .lab file beside it, or
 * from a Storm DRN file. */
smalto_status smalto_markov_load(smalto_markov **loaded, const char *path, smalto_error *error);
void smalto_markov_free(smalto_markov *loaded);
size_t smalto_markov_state_count(const smalto_markov *loaded);
const smalto_size *smalto_markov_size(const smalto_markov *loaded);

/* Checks one property in PRISM's syntax, such as Pmax=? [ F<=10 "fail" ]. Of the options it follows
 * precision (here 1e-6 by default), time, threads and the cancel callback. With options for "check"
 * it writes the files that `values` and `strategy` name. The answer does not depend on the model's
 * staying loaded. */
smalto_status smalto_check(smalto_answer **answer, const smalto_markov *loaded, const char *text,
                           const smalto_options *options, smalto_error *error);
void smalto_answer_free(smalto_answer *answer);

/* The property as it was written, and its name if it has one. */
const char *smalto_answer_property(const smalto_answer *answer);
const char *smalto_answer_name(const smalto_answer *answer);

/* Bounds that hold at all initial states, and those at one state: 0 and 1 beyond the last. */
smalto_bounds smalto_answer_initial(const smalto_answer *answer);
smalto_bounds smalto_answer_state(const smalto_answer *answer, size_t state);

/* Copies the bounds of up to `count` states from the index `first` on, and returns how many. */
size_t smalto_answer_read(const smalto_answer *answer, size_t first, size_t count,
                          smalto_bounds *bounds);

/* For a property with a bound, such as P<=0.1: safe if it holds at every initial state, and unsafe
 * if it fails at one. Undecided for any other property. */
smalto_verdict smalto_answer_verdict(const smalto_answer *answer);

/* The `stopped` of `smalto check --json`. */
const char *smalto_answer_stopped(const smalto_answer *answer);

typedef struct smalto_checklist smalto_checklist;

/* Loads a model and checks all that the option `property` gives, as text or in files. It reads the
 * properties first, so that a mistake in one shows before a large model is loaded. */
smalto_status smalto_check_file(smalto_checklist **checklist, const char *path,
                                const smalto_options *options, smalto_error *error);
void smalto_checklist_free(smalto_checklist *checklist);

/* Safe if there are properties with a bound and all of those hold, and unsafe if one fails. */
smalto_verdict smalto_checklist_verdict(const smalto_checklist *checklist);
const char *smalto_checklist_text(const smalto_checklist *checklist);
const char *smalto_checklist_summary(const smalto_checklist *checklist);
const smalto_size *smalto_checklist_size(const smalto_checklist *checklist);

/* An answer for each property. Only the first has bounds at single states, and is the one that
 * `values` and `strategy` describe. */
size_t smalto_checklist_count(const smalto_checklist *checklist);
const smalto_answer *smalto_checklist_answer(const smalto_checklist *checklist, size_t index);

SMALTO_END

#endif
