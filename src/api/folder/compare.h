/* Comparing results: whether they are about the same probabilities, and which is tighter. */
#ifndef SMALTO_API_FOLDER_COMPARE_H
#define SMALTO_API_FOLDER_COMPARE_H

#include "abstraction/cells.h"
#include "api/folder/document.h"

/* A hash of all that decides the probabilities: the content of the model's files, the horizon, the
 * constants and the initial box. It is empty for a document that is no summary. */
smalto_status fingerprint_of_summary(const char **fingerprint, const json_value *summary,
                                     arena *memory, smalto_error *error);
smalto_status fingerprint_of_model(const char **fingerprint, const model *loop, arena *memory,
                                   smalto_error *error);

/* An empty fingerprint is like no other. */
bool fingerprint_is_same(const char *first, const char *second);

/* How far a verification got. What is not known is NaN. */
typedef struct {
    interval worst, mean;
    double undecided, threshold, work;
} tightness;

tightness tightness_of_summary(const json_value *summary);

/* Whether the first is clearly tighter in some respect. Each of two may be tighter than the other.
 */
bool is_tighter(tightness first, tightness second);

#endif
