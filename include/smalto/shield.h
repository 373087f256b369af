/* Finding where failure was avoidable, and making a shield that avoids it.
 *
 * No name here is one that a generated shield.c defines, so a program may include and link both. */
#ifndef SMALTO_SHIELD_H
#define SMALTO_SHIELD_H

#include "smalto/verify.h"

SMALTO_BEGIN

typedef struct smalto_shielding smalto_shielding;

/* Verifies the policy, bounds the best controller, makes a shield and verifies the shielded loop.
 * The model chooses among actions, and was loaded without a shield. */
smalto_status smalto_make_shield(smalto_shielding **shielding, const smalto_model *loaded,
                                 const smalto_options *options, smalto_error *error);
void smalto_shielding_free(smalto_shielding *shielding);

/* That of the shielded loop. */
smalto_verdict smalto_shielding_verdict(const smalto_shielding *shielding);
const char *smalto_shielding_text(const smalto_shielding *shielding);
const char *smalto_shielding_summary(const smalto_shielding *shielding);
smalto_status smalto_shielding_save(const smalto_shielding *shielding, const char *folder,
                                    smalto_error *error);

/* The loop without the shield and with it. After an early cancellation there is no second. */
const smalto_result *smalto_shielding_before(const smalto_shielding *shielding);
const smalto_result *smalto_shielding_after(const smalto_shielding *shielding);

/* The best controller under the same faults. Unless it is NULL, `cells` receives its cells. */
const smalto_totals *smalto_shielding_best(const smalto_shielding *shielding,
                                           const smalto_cells **cells);

/* The share of the starts from which the policy is proved unsafe and the best controller safe.
 * Unless it is NULL, `cells` receives those starts, with the policy's bounds. */
double smalto_shielding_avoidable(const smalto_shielding *shielding, const smalto_cells **cells);

typedef struct {
    size_t region_count;
    size_t state_size;    /* The model's variables, and then the memory that its faults need. */
    const char *sha256;   /* Of shield.json. */
    double touched;       /* At least the share of the initial box where it may override. */
    double override_rate; /* The share of decisions that it overrode in sampled runs, or NaN. */
} smalto_table;

/* The shield itself. After an early cancellation there is none. */
const smalto_table *smalto_shielding_table(const smalto_shielding *shielding);

/* The action to take in place of the controller's, after `step` steps: what the function in
 * shield.c returns. `state` holds the table's state_size values, which the heading of that file
 * lists. */
int smalto_shielding_action(const smalto_shielding *shielding, const double *state, size_t step,
                            int action);

SMALTO_END

#endif
