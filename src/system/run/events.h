/* Looks along a step of an ODE for what its samples could miss: a switch or a narrow term in the
 * derivatives, and a brief excursion into `fail`. */
#ifndef SMALTO_SYSTEM_RUN_EVENTS_H
#define SMALTO_SYSTEM_RUN_EVENTS_H

#include "system/run/runge_kutta.h"
#include "system/run/runner.h"

typedef struct event_detector event_detector;

/* It lives in the runner's arena. NULL if memory ran out. */
event_detector *detector_new(runner *owner);

/* Starts a period from the runner's slots. */
void detector_begin(event_detector *self);

/* Turns to the step that `method` has just made. */
void detector_follow(event_detector *self, const runge_kutta *method, const moment *from,
                     const moment *to);

typedef enum {
    WATCH_RATES,
    WATCH_FAIL,
    WATCH_SUBJECTS
} watch_subject;

typedef struct {
    bool found;
    interval share; /* Of the step, from 0 to 1: where it may happen. */
} detection;

run_end detector_scan(detection *seen, event_detector *self, watch_subject subject);

/* Whether, in this period, it has stopped looking at an operation that it found again and again
 * while time hardly moved on, as it does a switch along which the run chatters. */
bool detector_gave_up(const event_detector *self);

#endif
