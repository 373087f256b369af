/* The model from one start alone. */
#ifndef SMALTO_ANALYSIS_EXPLAIN_START_H
#define SMALTO_ANALYSIS_EXPLAIN_START_H

#include "base/error.h"
#include "system/model.h"

/* `start` has state_count values. The new model borrows from `loop`, as with model_reload. */
smalto_status explain_load_start(model **loaded, const model *loop, const double *start,
                                 smalto_error *error);

#endif
