/* How long the steps of an integration are, and when to give it up. */
#ifndef SMALTO_SYSTEM_FLOW_STEER_STEP_SIZE_H
#define SMALTO_SYSTEM_FLOW_STEER_STEP_SIZE_H

#include "system/flow/integrator.h"

typedef struct {
    double length; /* To try first, as a share of the period. The rest is the steering's own. */
    size_t short_steps, rough_steps; /* In a row. */
    double short_length; /* The least of those short steps. Steps well above it are progress. */
    size_t open_steps;   /* Smooth ones since some runs may have failed. */
    double first_size;
} step_control;

step_control step_size_begin(const integrator *run);

/* The longest step that may do without smoothness. The arcs have their `rate` at the set. */
double step_size_rough(const step_control *control, const integrator *run);

/* Learns of a step that was taken. */
void step_size_note(step_control *control, const integrator *run, double length, bool is_rough);

typedef enum {
    ADVICE_GO_ON,
    ADVICE_STUCK,   /* The steps have stayed short, or the enclosure has burst. */
    ADVICE_TOO_WIDE /* Some runs may have failed, and the set is not worth following. */
} step_advice;

step_advice step_size_advice(const step_control *control, const integrator *run);

/* Whether an integration that was given up seems to have grown without bound. */
bool step_size_suggests_divergence(const step_control *control, const integrator *run);

#endif
