/* Inputs and outputs that were recorded from a policy in its own framework. */
#ifndef SMALTO_POLICY_RECORDING_H
#define SMALTO_POLICY_RECORDING_H

#include "policy/policy.h"

typedef struct {
    size_t rows, mismatches;   /* Rows in all, and those with an output that is too far off. */
    double largest_difference; /* Infinite if an output is NaN. */
    /* The output that is farthest off, relative to what is allowed. */
    size_t line, output;
    double recorded, computed;
} recording_comparison;

/* Runs the policy on each row of a CSV file. A row holds the inputs, then the outputs, then any
 * further columns, which are ignored. A header is optional; if it has columns named in0 and out0,
 * the inputs and outputs are found by their names.
 *
 * An output matches if it is within tolerance * max(1, the row's largest recorded output). */
smalto_status recording_compare(recording_comparison *result, const policy *network,
                                const char *path, double tolerance, smalto_error *error);

/* The same for text from file_decode_text, which it overwrites. `path` is for messages. */
smalto_status recording_compare_text(recording_comparison *result, const policy *network,
                                     char *text, const char *path, double tolerance,
                                     smalto_error *error);

#endif
