/* The memory that loading a policy may take. */
#ifndef SMALTO_POLICY_BUDGET_H
#define SMALTO_POLICY_BUDGET_H

#include <stddef.h>

#include "base/error.h"

/* In bytes. A zeroed one has no limit. */
typedef struct {
    size_t most;
    size_t taken;
    size_t expected; /* An estimate of all that loading takes, for the message; or 0. */
} policy_budget;

/* Call it before allocating. Input error if the bytes do not fit; it says how many are needed. */
smalto_status budget_take(policy_budget *budget, size_t bytes, smalto_error *error);

#endif
