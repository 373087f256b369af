/* The closed loop on sets of states: which outcomes, how likely, landing where? */
#ifndef SMALTO_SYSTEM_STEP_H
#define SMALTO_SYSTEM_STEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/stop_token.h"
#include "markov/fork.h"
#include "system/model.h"

/* A set of runs at some stage of a step. State sets, their forms and forks live in the stepper's
 * arena, which the caller rewinds. */
typedef struct state_set state_set;

typedef struct {
    state_set *next;
    uint32_t label; /* The action, the noise's slice or value, or 1 + the fault's index. */
    uint32_t guard_count;
    const affine *const *guards; /* Each is at least 0 for the runs that take this branch. */
} fork_branch;

typedef struct {
    fork_kind kind;
    size_t count;
    fork_branch *branches;
    const interval *probability; /* FORK_RANDOM: one for each branch. */
    const rate *rates;           /* FORK_FAULTS: one for each branch after the first. */
    const uint32_t *rate_ids;    /* FORK_FAULTS: each rate's identity; see step_rate. */
    const affine *driver;        /* With `reads_set`: what the probabilities depend on most. */
    bool sliced;                 /* A higher `detail` would cut this fork's noise more finely. */
    bool reads_set;              /* The probabilities depend on the set, as a softmax's do. */
    /* Unless `long_lived`, for slices of a density: branch i has the noise between edges i and i +
     * 1, of its law's standard variable, along this symbol. Otherwise `noise` is NULL. */
    const model_noise *noise;
    const interval *edges;
    size_t symbol;
} step_fork;

enum {
    SUBSLICES = 32
};

/* A part of a slice: the values of the slice's symbol in it, and its probability given the slice.
 */
typedef struct {
    interval symbol, probability;
} subslice;

/* Cuts a slice of a noise with a density into subslices, in order. */
void noise_subdivide(subslice parts[SUBSLICES], const model_noise *noise, interval span);

/* Why runs were counted as failed or unknown. The first two come with the bits of their
 * possible causes; see model.h. */
enum {
    STEP_NOTE_UNDEFINED = 1,       /* A needed expression had no value. */
    STEP_NOTE_MAYBE_UNDEFINED = 2, /* It may have had none. */
    STEP_NOTE_DIVERGED = 4,        /* An ODE's solution could not be enclosed. */
    STEP_NOTE_STIFF = 8            /* An ODE needed too many steps. */
};

typedef struct {
    /* Landed state sets are advanced again, so errors are kept as symbols where it pays. If not,
     * each slice of noise gets a symbol, and a state set may take only one step. */
    bool long_lived;
    bool free_action; /* Replace the controller by FORK_BEST. */
    /* Unless 0, worst-case noise always takes its lowest (-1) or highest (1) value, which proves
     * only lower bounds. */
    int worst_end;
    const stop_token *stop;
    /* May be NULL. Runs that would need more than STEP_SHARE quarters of its `most` are unknown. */
    quota *room;
} step_options;

enum {
    STEP_SHARE = 3
};

/* About the memory that a stepper needs for this model. */
typedef struct {
    size_t lasting; /* For its networks and tapes, apart from any quota. */
    size_t step;    /* Of its quota, to take one step along one branch. */
} step_needs;

step_needs step_needs_of(const model *loop, bool long_lived);

/* One thread's means of stepping one model, which must outlive it. */
typedef struct stepper stepper;

/* NULL if memory ran out. */
stepper *stepper_new(const model *loop, const step_options *options);
void stepper_free(stepper *self);
arena *stepper_arena(stepper *self);
/* Return and reset the work done, in nominal nanoseconds that are the same on every machine, and
 * the STEP_NOTE bits raised. */
uint64_t stepper_take_work(stepper *self);
unsigned stepper_take_notes(stepper *self);

/* Once this much more work is done, all runs that have not ended are unknown. So they are after a
 * long stage in which the stop token expired. A new stepper has no limit. */
void stepper_allow(stepper *self, uint64_t work);
bool stepper_is_spent(const stepper *self);

/* Waits until the quota lets the caller hold `beside` bytes as well as the stepper's. If it says
 * true, the caller must free those once its task is over, and then call stepper_release. */
bool stepper_admit(stepper *self, size_t beside);
/* Frees the arena, and lets other threads have the quota. */
void stepper_release(stepper *self);

/* How step_start lays a side with width along its symbol e: exactly centre + radius * e. */
typedef struct {
    double centre, radius;
} midrad;

static inline midrad midrad_of(interval side)
{
    const double centre = interval_middle(side);
    return (midrad){centre, interval_reach(side, centre)};
}

/* The runs that are in `box` after `step` steps and have not ended. The box has variable_count
 * sides. Symbol i spreads over the i-th side that has width and belongs to a VARIABLE_REAL or
 * VARIABLE_INTEGER, as midrad_of says; later symbols are the stepper's.
 * Noise is cut more finely as `detail` rises from 0. NULL if memory ran out. */
state_set *step_start(stepper *self, const interval *box, size_t step, unsigned detail);

/* Takes the runs to their next fork. It uses `runs` up, unless the answer is FORK_LANDED: then
 * `runs` has moved to the start of the next step, where it may be advanced again. On landing, the
 * conditions `fail` and `reach` have been tested, integers are points, and the horizon has not
 * been looked at. */
step_fork step_advance(stepper *self, state_set *runs);

/* Makes the next step_advance of a fresh or landed state set test `fail` and `reach` as on an
 * initial state, and land without taking a step. */
void step_test_start(state_set *runs);

/* Makes it judge the runs as at the horizon instead, so that every branch ends. */
void step_test_horizon(state_set *runs);

/* Promises that in this step the controller's argmax is `action` for all of a fresh or landed
 * state set's runs, which spares bounding the network. Only a model with step_choice_is_plain may.
 */
void step_assume_action(state_set *runs, uint32_t action);

/* Cuts the noise that these runs have yet to draw more coarsely, by that many levels of detail. */
void step_lower_detail(state_set *runs, unsigned by);

/* Whether the controller is an argmax that depends on the state and step alone: not on noise or
 * sensor faults. */
bool step_choice_is_plain(const model *loop);

/* The variable_count forms of a fresh or landed state set. */
const affine *const *state_set_forms(const state_set *runs);

/* The network's outputs behind a landed state set's latest continuous controls; *count is 0 for
 * other controllers. An output that nothing has read is NULL. */
const affine *const *state_set_outputs(const state_set *runs, const model *loop, size_t *count);

/* The steps that the runs have completed. */
size_t state_set_step(const state_set *runs);

/* The stages that the runs have been through. One run reaches a fork at the same clock whichever
 * set it is part of, and the clock only rises; the state sets of a fork's branches all have the
 * fork's clock. */
uint64_t state_set_clock(const state_set *runs);

/* Whether the next step_advance will only say how the runs ended. */
bool state_set_has_ended(const state_set *runs);

/* Bounds on the probability of failing in the next `steps` steps from a landed state set, whatever
 * the controller does; [0, 1] where this cheap test cannot tell or does not apply. *moves is a
 * guess at how many moves of the plant are certainly safe, which it updates. It does not try unless
 * the guess promises an upper bound of at most `enough`. */
interval step_lookahead(stepper *self, const state_set *runs, size_t steps, double enough,
                        size_t *moves);

/* The rate with this identity. Identities are below 2 * fault_count, and are the same in models
 * that differ only in their constants. */
rate step_rate(const model *loop, uint32_t id);
/* Whether the worst case may have a choice of that rate. */
bool step_rate_is_range(const model *loop, uint32_t id);

#endif
