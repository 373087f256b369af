/* Dividing the limit on the process's memory among the model, the threads and the cells. */
#ifndef SMALTO_ANALYSIS_VERIFY_MEMORY_H
#define SMALTO_ANALYSIS_VERIFY_MEMORY_H

#include "analysis/verify.h"

/* Refuses, as bad input, a model that cannot take one step within the limit. The options are
 * resolved. */
smalto_status verify_check_memory(const analysis_options *options, const model *loop,
                                  smalto_error *error);

/* Sets `cell_bytes` and `scratch_bytes` from `memory` and `held_bytes`. Neither depends on the
 * threads: it is they that become fewer if they do not fit. */
void verify_divide_memory(analysis_options *options, const model *loop);

/* What loading a model may take of the process's limit, which is 0 for the default. */
size_t verify_loading_bytes(size_t limit);

#endif
