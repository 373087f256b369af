/* A residual tree in a saved run; docs/resume.md has the format. */
#ifndef SMALTO_ABSTRACTION_UNROLL_RESIDUAL_SAVE_H
#define SMALTO_ABSTRACTION_UNROLL_RESIDUAL_SAVE_H

#include "abstraction/saving.h"
#include "abstraction/unroll/residual.h"

void residual_save(record_writer *writer, const residual_tree *tree);

/* A kept tree with one user, whose forks have NO_POSITION. NULL if the record is broken, or else if
 * memory ran out. */
residual_tree *residual_restore(packet *record, saved_format format, const model *loop,
                                uint32_t epoch);

#endif
