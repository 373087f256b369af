/* An unrolling in a saved run; docs/resume.md has the format. */
#ifndef SMALTO_ABSTRACTION_UNROLL_SAVE_H
#define SMALTO_ABSTRACTION_UNROLL_SAVE_H

#include "abstraction/unroll/batch.h"

void unrolling_save(const void *state, record_writer *writer);

/* As `restore` in method.h, but it leaves the tally alone. */
bool unrolling_restore(unrolling *self, packet *record, saved_format format);

#endif
