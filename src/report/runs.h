/* Charts of variables over time. */
#ifndef SMALTO_REPORT_RUNS_H
#define SMALTO_REPORT_RUNS_H

#include "analysis/explain.h"
#include "report/chart.h"

enum {
    RUNS_MOST_CHARTS = 12 /* Only the first so many variables are drawn. */
};

static inline size_t runs_chart_count(const model *loop)
{
    return loop->state_count < RUNS_MOST_CHARTS ? loop->state_count : RUNS_MOST_CHARTS;
}

/* Each builds the chart of one variable in `pool`, and is false if memory ran out. */

/* One run, with a cross at each step in which a fault struck. */
bool runs_chart_trace(chart *plot, arena *pool, const model *loop, const run_trace *trace,
                      size_t variable);

/* The reachable sets, with the sample runs on top. */
bool runs_chart_reachable(chart *plot, arena *pool, const model *loop, const explanation *found,
                          size_t variable);

/* What the reachable sets hold, in a sentence. */
phrase runs_describe_reachable(const flowpipe *sets);

bool runs_fault_struck(const model *loop, const run_row *row);

/* Adds reach.png and reach.svg to the group. */
smalto_status runs_save_reachable(output *group, const model *loop, const explanation *found,
                                  smalto_error *error);

#endif
