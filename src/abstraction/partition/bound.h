/* What the partition's values say of any box, for other methods. */
#ifndef SMALTO_ABSTRACTION_PARTITION_BOUND_H
#define SMALTO_ABSTRACTION_PARTITION_BOUND_H

#include "abstraction/partition/partition.h"

/* `bound` of method.h. */
interval partition_bound(const void *handle, const interval *box, size_t steps_left);

#endif
