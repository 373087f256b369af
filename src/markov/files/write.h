/* Writing a layout for PRISM and Storm. Write errors show on the stream.
 *
 * Probabilities are written in digits that read back unchanged. PRISM refuses a lower bound of 0,
 * and so does Storm without a step bound. For them, such a bound is raised to LAYOUT_TINY. */
#ifndef SMALTO_MARKOV_FILES_WRITE_H
#define SMALTO_MARKOV_FILES_WRITE_H

#include <stdio.h>

#include "markov/layout.h"

void write_prism_transitions(FILE *stream, const layout *exported);
void write_prism_labels(FILE *stream, const layout *exported);
void write_prism_states(FILE *stream, const layout *exported);
void write_prism_language(FILE *stream, const layout *exported);
void write_drn(FILE *stream, const layout *exported);

/* The largest probability of failure and then the least. The second is left out if it is
 * unbounded and raising the zeros could change it. PRISM gets a quantifier for the choices and one
 * for the intervals; Storm takes the second as an option. */
void write_prism_properties(FILE *stream, const layout *exported);
void write_prism_language_properties(FILE *stream, const layout *exported);
void write_storm_properties(FILE *stream, const layout *exported);

/* How many lower bounds are raised in DRN, or else in PRISM's formats. */
size_t write_raised_zeros(const layout *exported, bool drn);

#endif
