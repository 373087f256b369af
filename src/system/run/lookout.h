/* Looks along a step of an ODE for what its samples could miss: a switch or a narrow term in the
 * derivatives, and a brief excursion into `fail`. */
#ifndef SMALTO_SYSTEM_RUN_LOOKOUT_H
#define SMALTO_SYSTEM_RUN_LOOKOUT_H

#include "system/run/runge_kutta.h"
#include "system/run/runner.h"

typedef struct lookout lookout;

/* It lives in the runner's arena. NULL if memory ran out. */
lookout *lookout_new(runner *owner);

/* Starts a period from the runner's slots. */
void lookout_begin(lookout *self);

/* Turns to the step that `method` has just made. */
void lookout_follow(lookout *self, const runge_kutta *method, const moment *from, const moment *to);

typedef enum {
    LOOK_AT_RATES,
    LOOK_AT_FAIL,
    LOOK_SUBJECTS
} look_subject;

typedef struct {
    bool found;
    interval share; /* Of the step, from 0 to 1: where it may happen. */
} sighting;

run_end lookout_scan(sighting *seen, lookout *self, look_subject subject);

/* Whether, in this period, it has stopped looking at an operation that it found again and again
 * while time hardly moved on, as it does a switch along which the run chatters. */
bool lookout_gave_up(const lookout *self);

#endif
