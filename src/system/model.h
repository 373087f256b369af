/* A model file, checked and compiled: the closed loop of plant, controller, faults and noise. */
#ifndef SMALTO_SYSTEM_MODEL_H
#define SMALTO_SYSTEM_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/file.h"
#include "expr/tape.h"
#include "markov/expect.h"
#include "policy/policy.h"

/* Every `interval` below encloses one real number unless its comment says otherwise. It is wide
 * only where a constant was given as a range. */

/* A *cause* of an undefined result is an operation in the model file that may have no value, or an
 * index or an integer that may have a wrong one. Each has one of these bits, which a stepper adds to
 * its notes. Causes take the bits in turn, so in a large model several share one. */
enum {
    CAUSE_FIRST_BIT = 8,
    CAUSE_BITS = 24
};

typedef struct model_cause model_cause;

typedef struct {
    const char *name;
    interval value;
    bool only_rates; /* Nothing but faults' `probability` and `persist` depends on it. */
} model_constant;

typedef enum {
    VARIABLE_REAL,
    VARIABLE_INTEGER,
    VARIABLE_EXACT /* Held controls that can take only a few values: kept apart like integers. */
} variable_kind;

typedef struct {
    const char *name;
    variable_kind kind;
    unsigned cause;     /* For an integer that becomes a fraction. */
    interval low, high; /* The ends of its initial range. */
    interval domain;    /* The hinted range; infinite without a hint. */
} model_variable;

typedef enum {
    NOISE_NORMAL,      /* `a` is the mean and `b` the deviation. */
    NOISE_UNIFORM,     /* From `a` to `b`. */
    NOISE_DISCRETE,    /* `values` with `probabilities`. */
    NOISE_WORST_RANGE, /* From `a` to `b`. */
    NOISE_WORST_VALUES
} noise_law;

typedef struct {
    const char *name;
    noise_law law;
    interval a, b;
    size_t count;
    const interval *values, *probabilities;
} model_noise;

/* Whether it has a list of values. Otherwise it is continuous. */
static inline bool noise_is_finite(const model_noise *noise)
{
    return noise->count > 0;
}

/* Whether it is continuous and drawn by chance. */
static inline bool noise_has_density(const model_noise *noise)
{
    return noise->law == NOISE_NORMAL || noise->law == NOISE_UNIFORM;
}

/* Whether the worst case chooses its value. Otherwise chance does. */
static inline bool noise_is_worst_case(const model_noise *noise)
{
    return noise->law == NOISE_WORST_RANGE || noise->law == NOISE_WORST_VALUES;
}

typedef enum {
    SELECT_ARGMAX,
    SELECT_SOFTMAX,
    SELECT_ACTION,  /* `law` gives the index. One that is no action's counts as failure. */
    SELECT_CONTROLS /* `law` gives every control. */
} selection;

typedef struct {
    selection select;
    size_t network_count; /* May be 0. All have the same numbers of inputs and outputs. */
    policy **networks;
    const char **network_paths;
    bool by_mode; /* Whether the slot `mode` picks the network; one out of range is a failure. */
    size_t mode;
    /* NULL without a network. Each input is that of the last sensor fault, in the order of the
     * groups, that struck and that changes it, or else the controller's own. */
    const tape *inputs;
    const char *const *input_texts; /* Each input as the file writes it. */
    const tape *law;
    unsigned mode_cause, action_cause; /* For an index that is out of range. */
    double output_error;               /* Rounded up. */
} model_controller;

typedef struct {
    const char *name;
    const tape *controls; /* Gives every control. Run once in a step, before the plant moves. */
} model_action;

/* What an actuator does in a step is a *plan*: a list of moves, each an action index and controls.
 * It starts as the controller's one move, and each fault that strikes rewrites it. Later `when`
 * conditions see its first move, or, if it is empty, the move that they would have seen before. */
typedef enum {
    FAULT_TWICE,   /* Repeats the plan. */
    FAULT_REPLACE, /* The plan becomes `with`, or one uniformly drawn action if `random`. */
    FAULT_DISTORT, /* `effect` gives every control of each move from that move's controls. */
    FAULT_HOLD,    /* The plan becomes the last move that the plant made in an earlier step. If
                    * there is none, `effect` gives the action index, then every control. */
    FAULT_SENSOR   /* It has no `effect`: the controller's `inputs` read whether it struck. */
} fault_kind;

typedef struct {
    const char *name; /* May be NULL. */
    fault_kind kind;
    rate probability;
    bool persists;
    rate persist;
    /* Whether each of the two may leave the worst case a choice. Ends with one enclosure can
     * differ. */
    bool probability_is_range, persist_is_range;
    const tape *when; /* May be NULL. */
    const tape *effect;
    bool random;
    size_t with_count;
    const size_t *with;
} model_fault;

/* At most one of a group's faults strikes in a step. Either all are sensor faults or none is.
 * Groups are independent, so there is no other exclusion between faults. */
typedef struct {
    bool sensor;
    size_t count;
    const size_t *faults;
    /* If any of them persists: the variable that holds 1 + the index in the model of the persisting
     * fault that struck in the previous step, or else 0. That fault is drawn first, at its
     * `persist`; if it does not strike, the others are drawn. */
    bool remembers;
    size_t memory;
    /* An earlier group of its family has a memory too. A family is the faults with one label, or
     * all the sensor faults without one, or all the others without one. */
    bool follows_kin;
} model_group;

/* Where the tapes find each quantity. Variable i is in slot i. */
typedef struct {
    size_t step;    /* Steps completed. `fail` and `reach` after a step's last move see step + 1. */
    size_t time;    /* step * period, and the time within the period while integrating. */
    size_t noise;   /* The first of noise_count. */
    size_t outputs; /* y0. */
    size_t action;  /* The controls follow it, so a move is 1 + control_count slots from here. */
    size_t struck;  /* The first of fault_count conditions. */
    size_t count;
} model_slots;

/* The derivatives of a continuous-time plant; see system/flow.h. */
typedef struct flow flow;

/* The table that may override the controller; see system/shield.h. */
typedef struct shield shield;

/* What the loader keeps in order to compile the model again. */
typedef struct model_source model_source;

/* Never changes once loaded, so threads may share it. */
typedef struct {
    const char *name, *description;
    const char *path; /* NULL if it came from a string. */
    const char *text; /* The file's text. */
    char hash[SHA256_TEXT_SIZE];

    size_t constant_count;
    const model_constant *constants;

    /* The user's `state_count` variables, then the memory that faults need. */
    size_t state_count, variable_count;
    const model_variable *variables;
    /* If a fault needs it: the variable that holds the last move's action index, which is -1 before
     * any move and otherwise 0 for continuous controls. Its controls follow it. */
    bool keeps_last_move;
    size_t last_move;

    model_slots slots;
    model_controller controller;
    const shield *shield; /* May be NULL. */
    size_t action_count, control_count, noise_count, fault_count, group_count;
    const model_action *actions;
    const char **control_names;
    const model_noise *noises;
    const model_fault *faults;
    const model_group *groups; /* Sensor groups first; otherwise in the order of their faults. */
    size_t most_moves;         /* In one step; at least 1. */

    /* One move of the plant. `next` gives the variables listed in `next_variables` from the state
     * before the move, and `ode` moves the other variables of the user. Either may be NULL. */
    const tape *next;
    const size_t *next_variables;
    const flow *ode;
    interval period;

    const tape *fail, *reach, *final; /* Each may be NULL. */
    /* With `ode` those three take `t` as step * period, which keeps `t >= 0.5` exact. This is
     * `fail` reading the time slot, for the times in between. */
    const tape *fail_between;
    bool reads_horizon; /* Whether any expression or constant reads `horizon`. */
    bool timed;         /* Whether an expression or the shield reads `step` or `t`. */
    bool endless;       /* The horizon is infinite, and `horizon` is not used. */
    size_t horizon;
    interval threshold;

    size_t cause_count;
    const model_cause *causes;

    model_source *source;
    arena memory; /* Holds what the pointers above lead to. */
} model;

enum {
    FAULT_NEVER_SKIPS = 1 /* It leaves at least one move. */
};

/* Whether every fault claims all of these traits. */
static inline bool model_faults_have(const model *loop, unsigned traits)
{
    for (size_t i = 0; i < loop->fault_count; i++) {
        const model_fault *fault = &loop->faults[i];
        if (traits != 0 && fault->kind == FAULT_REPLACE && !fault->random &&
            fault->with_count == 0) {
            return false;
        }
    }
    return true;
}

#endif
