/* The row that defines a kind of fault. Each kind has a file in system/faults, and only the table
 * there names one. */
#ifndef SMALTO_SYSTEM_FAULT_KIND_H
#define SMALTO_SYSTEM_FAULT_KIND_H

#include "expr/graph.h"
#include "system/run.h"
#include "system/step.h"

enum {
    FAULT_MOST_KEYS = 4
};

/* Any function may be NULL, and then does nothing. */
struct fault_kind {
    const char *name;                  /* In model files and outputs. */
    const char *description;           /* For reports: what happens when it strikes. */
    const char *keys[FAULT_MOST_KEYS]; /* Those that not every fault has. */
    unsigned traits;                   /* Each fault starts with these, and `read` may add more. */
    /* Without a label or `persist`, it excludes the other such faults, as in MOSAIC. */
    bool exclusive;
    bool reads_last_move; /* The model must keep that in its variables. */

    /* Reads the kind's own keys in the fault's `entry`. If it gives last_move_note any expressions
     * for the controls, it gives all that the fault can make of them. */
    smalto_status (*read)(model_fault *fault, struct loader *self, const struct json_value *entry);
    /* A kind that has this is a sensor's, and strikes before the controller chooses. It makes each
     * of the network's `inputs` that the fault changes depend on whether it struck. `own` are the
     * inputs without any fault. */
    smalto_status (*change_inputs)(expr_id *inputs, struct loader *self, const expr_id *own,
                                   size_t fault);
    /* The most moves that it leaves of at most `moves`. Only FAULT_NEVER_ADDS can do without. */
    size_t (*most_moves)(const model_fault *fault, size_t moves);

    /* Its effect on one run. That audits the effect on sets, so the two share no code. */
    run_end (*on_point)(runner *self, size_t fault);

    /* Its effect on a set: `on_set` settles the number of moves, and then `on_set_move` is called
     * for each of them. Each may fork once, and returns as a stage does. */
    bool (*on_set)(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault);
    bool (*on_set_move)(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault,
                        size_t move);
};

size_t fault_kind_count(void);
const fault_kind *fault_kind_at(size_t index);

static inline bool fault_is_sensor(const model_fault *fault)
{
    return fault->kind->change_inputs != NULL;
}

#endif
