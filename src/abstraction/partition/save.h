/* A partition in a saved run; docs/resume.md has the format. Only the tree is saved, and the first
 * pass after restoring steps its cells again. */
#ifndef SMALTO_ABSTRACTION_PARTITION_SAVE_H
#define SMALTO_ABSTRACTION_PARTITION_SAVE_H

#include "abstraction/partition/partition.h"

/* `save` and `restore` of method.h. */
void partition_save(const void *handle, record_writer *writer);
bool partition_restore(void *handle, packet *record, saved_format format);

#endif
