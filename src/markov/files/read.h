/* Reading a model from PRISM's explicit files or from Storm's DRN format. */
#ifndef SMALTO_MARKOV_FILES_READ_H
#define SMALTO_MARKOV_FILES_READ_H

#include "markov/mdp.h"

/* What was made up for, and deserves a warning. */
typedef struct {
    size_t deadlocks; /* States without transitions, which were given a loop. */
    bool unlabelled;  /* There was no .lab file, so state 0 is initial. */
} read_notes;

/* The file's content tells its format. A PRISM file's labels are in the .lab file of the same name.
 * The model is settled, and has states labelled "init". On failure it is left empty, and the
 * message has the file and the line. */
smalto_status read_mdp(mdp *model, read_notes *notes, const char *path, smalto_error *error);

#endif
