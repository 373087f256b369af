/* What the caller's options ask of loading and of an analysis. */
#ifndef SMALTO_API_REQUEST_H
#define SMALTO_API_REQUEST_H

#include "abstraction/options.h"
#include "api/option_table.h"
#include "smalto/transport.h"
#include "system/load.h"

struct smalto_options {
    unsigned command; /* Its FOR_ bit, or 0 for any analysis. */
    option_value values[OPTION_COUNT];
    double start; /* 0 for that of each analysis. */
    void (*report)(void *context, const smalto_progress *progress);
    void *report_context;
    void (*notify)(void *context, smalto_notice kind, const char *text);
    void *notify_context;
    bool (*cancelled)(void *context);
    void *cancel_context;
    const worker_pool *pool; /* NULL without workers. */
    arena memory;
};

/* The options during one call. Its analysis points into it, so it must stay where it is. */
typedef struct {
    const smalto_options *options; /* Never NULL. */
    double started;
    stop_token stop; /* For the limit on time and the cancel callback. */
} api_request;

/* Starts a public function; `options` may be NULL. It fails if the thread's rounding is wrong. */
smalto_status request_begin(api_request *request, const smalto_options *options,
                            smalto_error *error);

/* What was given, or else the default. */
const option_value *request_value(const api_request *request, option_id id);

static inline bool request_has(const api_request *request, option_id id)
{
    return request->options->values[id].count > 0;
}

/* Both borrow from the request. The second reports progress as a verification, and has no pool. */
model_overrides request_overrides(const api_request *request);
analysis_options request_analysis(api_request *request);

int request_threads(const api_request *request);

/* Progress up to now, of which `tally` may be NULL, for the caller to add to. */
smalto_progress request_progress(const api_request *request, const char *stage,
                                 const cell_tally *tally);

/* Each calls the caller's function, if there is one. */
void request_report(const api_request *request, smalto_progress progress, const char *text);
void request_notify(const api_request *request, smalto_notice kind, const char *text);
void request_warn(const api_request *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline smalto_bounds api_bounds(interval bounds)
{
    return (smalto_bounds){bounds.lo, bounds.hi};
}

static inline smalto_verdict api_verdict(verdict judged)
{
    if (judged == VERDICT_SAFE) {
        return SMALTO_SAFE;
    }
    return judged == VERDICT_UNSAFE ? SMALTO_UNSAFE : SMALTO_UNDECIDED;
}

static inline smalto_totals api_totals(verdict judged, const cell_tally *tally)
{
    return (smalto_totals){api_verdict(judged),           api_bounds(tally->worst),
                           api_bounds(tally->mean),       tally->volume[VERDICT_SAFE],
                           tally->volume[VERDICT_UNSAFE], tally->volume[VERDICT_UNDECIDED]};
}

#endif
