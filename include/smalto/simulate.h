/* Estimating the probability of failure from random runs, which proves nothing. */
#ifndef SMALTO_SIMULATE_H
#define SMALTO_SIMULATE_H

#include "smalto/model.h"
#include "smalto/trace.h"

SMALTO_BEGIN

typedef struct smalto_simulation smalto_simulation;

/* Makes `runs` runs from uniform starts. With the option `replay` it takes the counterexample in
 * that summary.json instead. */
smalto_status smalto_simulate(smalto_simulation **simulation, const smalto_model *loaded,
                              const smalto_options *options, smalto_error *error);
void smalto_simulation_free(smalto_simulation *simulation);

const char *smalto_simulation_text(const smalto_simulation *simulation);
const char *smalto_simulation_summary(const smalto_simulation *simulation);

typedef struct {
    uint64_t runs, failures;
    double mean; /* failures / runs; NaN without a run. */
    double confidence;
    smalto_bounds interval; /* Exact confidence limits. */
    const char *stopped;    /* "runs", "time", "interrupt" or "unsolved". */
} smalto_estimate;

/* A replay has none. */
const smalto_estimate *smalto_simulation_estimate(const smalto_simulation *simulation);

/* Whether it is a replay in which the saved faults struck, and the run ended as it did then. */
bool smalto_simulation_as_saved(const smalto_simulation *simulation);

/* Gives the replayed run, or else the first that failed, or else the first of all. That run is
 * recorded when it is first needed, so these two change the simulation. */
smalto_status smalto_simulation_trace(const smalto_trace **trace, smalto_simulation *simulation,
                                      smalto_error *error);
smalto_status smalto_simulation_save(smalto_simulation *simulation, const char *folder,
                                     smalto_error *error);

SMALTO_END

#endif
