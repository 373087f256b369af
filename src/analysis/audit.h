/* Holding proved bounds against simulated runs, which share little code with the proofs.
 * docs/audit.md has the method. */
#ifndef SMALTO_ANALYSIS_AUDIT_H
#define SMALTO_ANALYSIS_AUDIT_H

#include "abstraction/portfolio.h"

/* Calls `visit` for each cell. */
typedef void audit_tour(const void *source, cell_visitor visit, void *context);

/* What was proved of one model, none of whose constants is a range. */
typedef struct {
    const model *loop;
    audit_tour *tour; /* NULL stands for one cell, the initial box, with the lower bound 0. */
    const void *source;
    size_t cell_count;
    interval worst;            /* No start is above `hi`... */
    const double *worst_state; /* ...and this one, unless it is NULL, is at least `lo`. */
    bool lower_only;           /* The upper bounds are not about this model's controller. */
} audit_claims;

/* The tour of a cell_map. */
void audit_tour_map(const void *map, cell_visitor visit, void *context);

/* Work is in nominal nanoseconds. */
typedef struct {
    uint64_t work;
    int threads;            /* They change no result. */
    const stop_token *stop; /* May be NULL. It does not prevent the first AUDIT_LEAST_WORK. */
} audit_options;

typedef struct {
    uint64_t runs, work;
} audit_tally;

static inline audit_tally audit_sum(audit_tally a, audit_tally b)
{
    return (audit_tally){a.runs + b.runs, a.work + b.work};
}

enum {
    AUDIT_LEAST_WORK = 250000,
    AUDIT_MOST_WORK = 500000000
};

/* The share of a proof's work that its audit may take. */
#define AUDIT_SHARE 0.04

/* That share of `proof`, within the two limits. */
uint64_t audit_work(uint64_t proof);

/* What going once through the cells costs, before any run. */
uint64_t audit_tour_work(const audit_claims *claims);

/* Adds what it did to `tally`. SMALTO_ERR_INTERNAL if the runs refute a claim. Only examining runs
 * that seem to do so can take more than the work given. */
smalto_status audit_run(audit_tally *tally, const audit_claims *claims,
                        const audit_options *options, smalto_error *error);

/* The seconds to keep back for audit_result, of a limit of `allowed`. */
double audit_seconds(double allowed);

/* Audits a result and its map. The options' stop token is that of a run of `allowed` seconds, and
 * may have just expired. */
smalto_status audit_result(audit_tally *tally, const model *loop, const portfolio_result *found,
                           audit_options options, double allowed, smalto_error *error);

#endif
