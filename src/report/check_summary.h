/* The answers of `smalto check`, for programs and for people. */
#ifndef SMALTO_REPORT_CHECK_SUMMARY_H
#define SMALTO_REPORT_CHECK_SUMMARY_H

#include "base/json.h"
#include "markov/check.h"

typedef struct {
    interval value; /* At the initial states. */
    check_answer answer;
    const char *stopped;
    double seconds;
} check_outcome;

typedef struct {
    const mdp *process;
    size_t initial_states;
    const property_list *properties;
    const check_outcome *outcomes; /* For each property. */
    double load_seconds, seconds;
} check_findings;

cJSON *check_json(const check_findings *found);
void check_write_text(FILE *stream, const check_findings *found);

#endif
