/* The reader of each format. `line` is the first that is not a comment. */
#ifndef SMALTO_MARKOV_FILES_FORMATS_H
#define SMALTO_MARKOV_FILES_FORMATS_H

#include "markov/files/collect.h"

smalto_status prism_read_transitions(collector *rows, line_reader *lines, const char *line);
smalto_status prism_read_labels(mdp *model, line_reader *lines);
smalto_status drn_read(collector *rows, line_reader *lines, const char *line);

#endif
