/* An ODE written as text, with the means to run it on sets and, through GSL, on points. */
#ifndef SMALTO_TESTS_FLOW_FIXTURE_H
#define SMALTO_TESTS_FLOW_FIXTURE_H

#include "support/test.h"
#include "system/flow.h"

/* The slots: the variables x, y and z, the control u, and the time t. */
enum {
    ODE_CONTROL = 3,
    ODE_TIME = 4,
    ODE_SLOTS = 5
};

typedef struct {
    const char *rates[ODE_CONTROL]; /* As many as there are variables. */
    const char *period;             /* NULL for 1. */
    const char *fail;               /* May be NULL. */
    interval start[ODE_TIME];       /* Slot i lies along symbol i. */
} ode_text;

typedef struct {
    arena memory;
    const flow *plant;
    flow_workspace *space;
    tape_workspace *tapes;
    double period;
    const affine *slots[ODE_SLOTS];
    flow_start start; /* For the next period. */
    uint64_t work;
} ode;

void ode_open(ode *self, const ode_text *text);
void ode_close(ode *self);

/* Goes through that many periods, or until one has no end states, and gives the worst outcome. */
flow_outcome ode_run(ode *self, size_t periods);

/* Moves the slots of one run from time 0 through that many periods. False if GSL gave up. */
bool ode_simulate(ode *self, double slots[ODE_SLOTS], size_t periods);

/* The values that a slot may have for the run that started at the first ODE_TIME symbols `e`. */
interval ode_slot_at(const ode *self, size_t slot, const double e[ODE_TIME]);

#endif
