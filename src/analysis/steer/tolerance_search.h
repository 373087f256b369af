/* Choosing the probes that bring safe_up_to and unsafe_at together. */
#ifndef SMALTO_ANALYSIS_STEER_TOLERANCE_SEARCH_H
#define SMALTO_ANALYSIS_STEER_TOLERANCE_SEARCH_H

#include "analysis/tolerance_probe.h"

typedef struct search_mark search_mark;

/* A zeroed one has not begun. */
typedef struct {
    double effort;      /* The work that one verification may take. It rises from pass to pass. */
    double step;        /* The width of the next range to try. */
    search_mark *marks; /* The single values tried so far. */
    size_t mark_count, mark_capacity;
    stop_reason stopped; /* Why its latest run ended. */
} tolerance_search;

/* Goes on until the resolution is met, the allowance ends, or more effort cannot help. It may be
 * called again with a further allowance. `reuse` is as for trace_probe. */
smalto_status tolerance_search_run(tolerance_search *search, prober *probes, allowance given,
                                   bool reuse, smalto_error *error);
void tolerance_search_free(tolerance_search *search);

#endif
