/* Reading back the JSON that Smalto wrote: which question it answers, and how closely. */
#ifndef SMALTO_API_FOLDER_QUESTION_H
#define SMALTO_API_FOLDER_QUESTION_H

#include "abstraction/cells.h"
#include "base/json_reader.h"

/* Parses a file of the folder, up to any counterexample. *root is NULL if it is missing or no JSON.
 */
smalto_status document_read(const json_value **root, arena *memory, const char *folder,
                            const char *name, smalto_error *error);

/* A member of `object`, which may be NULL. Without one of that type, they give "" and NaN. */
const char *document_text(const json_value *object, const char *key);
double document_number(const json_value *object, const char *key);

/* A hash of all that decides the probabilities: the content of the model's files, the horizon, the
 * constants and the initial box. It is empty for a document that is no summary. */
smalto_status question_of_summary(const char **question, const json_value *summary, arena *memory,
                                  smalto_error *error);
smalto_status question_of_model(const char **question, const model *loop, arena *memory,
                                smalto_error *error);

/* An unknown question is like no other. */
bool question_is_same(const char *first, const char *second);

/* How far a verification got. What is not known is NaN. */
typedef struct {
    interval worst, mean;
    double undecided, threshold, work;
} standing;

standing standing_of_summary(const json_value *summary);

/* Whether the first is clearly tighter in some respect. Each of two may be tighter than the other.
 */
bool standing_is_tighter(standing first, standing second);

#endif
