/* Writing a layout for PRISM and Storm. Write errors show on the stream.
 *
 * Probabilities are written in digits that read back unchanged. PRISM refuses a lower bound of 0,
 * so its formats have LAYOUT_TINY there. */
#ifndef SMALTO_MARKOV_FILES_WRITE_H
#define SMALTO_MARKOV_FILES_WRITE_H

#include <stdio.h>

#include "markov/layout.h"

void write_prism_transitions(FILE *stream, const layout *exported);
void write_prism_labels(FILE *stream, const layout *exported);
void write_prism_states(FILE *stream, const layout *exported);
void write_prism_language(FILE *stream, const layout *exported);
void write_drn(FILE *stream, const layout *exported);

/* The largest probability of failure and then the least. For PRISM, the second is left out if it is
 * unbounded and raising the zeros could change it. */
void write_prism_properties(FILE *stream, const layout *exported);
void write_storm_properties(FILE *stream, const layout *exported);

/* How many lower bounds PRISM's formats raise. */
size_t write_count_zeros(const layout *exported);

#endif
