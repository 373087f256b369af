#include "report/runs.h"

#include <math.h>

#include "base/number.h"

enum {
    MOST_POINTS = 300, /* Of one line, or of the sets, in a chart; beyond that they are thinned. */
    SET_COLOUR = 0xA9D3EE,
    PARTIAL_SET_COLOUR = 0xD5DBE2
};

static size_t stride_for(size_t count)
{
    return 1 + count / MOST_POINTS;
}

static chart empty_chart(const model *loop, size_t variable, const char *across)
{
    return (chart){.x = {.label = across, .whole = true},
                   .y = {.label = loop->variables[variable].name,
                         .whole = loop->variables[variable].kind == VARIABLE_INTEGER}};
}

/* Adds up to MOST_POINTS + 2 points, by step. */
static void add_rows(series *line, const run_trace *trace, size_t variable)
{
    for (size_t i = 0; i < trace->row_count; i++) {
        const double value = trace->rows[i].state[variable];
        if ((i % stride_for(trace->row_count) == 0 || i + 1 == trace->row_count) &&
            isfinite(value)) {
            series_add(line, (double)i, interval_point(value));
        }
    }
}

/* The same by time, with the states between the steps. */
static void add_samples(series *line, const model *loop, const run_trace *trace, size_t variable)
{
    for (size_t i = 0; i < trace->sample_count; i++) {
        const double *sample = &trace->samples[i * (1 + loop->state_count)];
        if ((i % stride_for(trace->sample_count) == 0 || i + 1 == trace->sample_count) &&
            isfinite(sample[1 + variable])) {
            series_add(line, sample[0], interval_point(sample[1 + variable]));
        }
    }
}

bool runs_fault_struck(const model *loop, const run_row *row)
{
    for (size_t i = 0; row->decided && i < loop->fault_count; i++) {
        if (row->struck[i]) {
            return true;
        }
    }
    return false;
}

bool runs_chart_trace(chart *plot, arena *pool, const model *loop, const run_trace *trace,
                      size_t variable)
{
    const bool timed = loop->ode != NULL;
    *plot = empty_chart(loop, variable, timed ? "time" : "step");
    plot->x.whole = !timed;
    series *line = chart_add(plot, pool, SERIES_LINE, palette_series(0), NULL, MOST_POINTS + 2);
    series *faults = chart_add(plot, pool, SERIES_CROSSES, palette_verdict(VERDICT_UNSAFE),
                               "a fault strikes", MOST_POINTS);
    series *end = chart_add(plot, pool, SERIES_DOTS, COLOUR_INK, "the run has failed", 1);
    if (line == NULL || faults == NULL || end == NULL) {
        return false;
    }
    if (timed) {
        add_samples(line, loop, trace, variable);
    } else {
        add_rows(line, trace, variable);
    }
    for (size_t i = 0; i < trace->row_count && faults->count < MOST_POINTS; i++) {
        const run_row *row = &trace->rows[i];
        if (runs_fault_struck(loop, row)) {
            series_add(faults, timed ? row->time : (double)i, interval_point(row->state[variable]));
        }
    }
    if (line->count > 0) {
        end->points[end->count++] = line->points[line->count - 1];
    }
    return true;
}

/* Steps that share a box get the hull of their sets. */
static void add_sets(series *whole, series *partial, const flowpipe *sets, size_t variable)
{
    const size_t stride = stride_for(sets->steps);
    const double half = sets->steps <= 40 ? 0.3 : 0.5;
    for (size_t first = 0; first < sets->steps; first += stride) {
        chart_point box = {{(double)first - half, 0}, {INFINITY, -INFINITY}};
        series *kind = whole;
        for (size_t step = first; step < first + stride && step < sets->steps; step++) {
            const interval side = sets->boxes[step * sets->sides + variable];
            box.x.hi = (double)step + half;
            box.y = side.lo <= side.hi ? interval_hull(box.y, side) : box.y;
            kind = sets->omitted[step] > 0 ? partial : kind;
        }
        if (box.y.lo <= box.y.hi) {
            kind->points[kind->count++] = box;
        }
    }
}

bool runs_chart_reachable(chart *plot, arena *pool, const model *loop, const explanation *found,
                          size_t variable)
{
    *plot = empty_chart(loop, variable, "step");
    series *whole = chart_add(plot, pool, SERIES_BOXES, SET_COLOUR, "all runs", MOST_POINTS + 1);
    series *partial = chart_add(plot, pool, SERIES_BOXES, PARTIAL_SET_COLOUR, "the runs followed",
                                MOST_POINTS + 1);
    series *lines = chart_add(plot, pool, SERIES_LINE, COLOUR_INK, "simulated",
                              found->sample_count * (MOST_POINTS + 3));
    if (whole == NULL || partial == NULL || lines == NULL) {
        return false;
    }
    add_sets(whole, partial, &found->reachable, variable);
    for (size_t i = 0; i < found->sample_count; i++) {
        add_rows(lines, &found->samples[i], variable);
        series_add(lines, NAN, (interval){NAN, NAN});
    }
    return true;
}

phrase runs_describe_reachable(const flowpipe *sets)
{
    double omitted = 0;
    for (size_t step = 0; step < sets->steps; step++) {
        omitted = fmax(omitted, sets->omitted[step]);
    }
    phrase text = phrase_of("Each box holds the runs that have not ended by that step.");
    if (omitted >= 1) {
        phrase_append(&text, " A grey one may leave out any of them.");
    } else if (omitted > 0) {
        char number[NUMBER_TEXT_SIZE];
        phrase_append(&text, " A grey one leaves out a probability of at most %s.",
                      number_format_up(number, omitted, 2));
    }
    return text;
}

smalto_status runs_save_reachable(output *group, const model *loop, const explanation *found,
                                  smalto_error *error)
{
    arena pool = {0};
    chart charts[RUNS_MOST_CHARTS];
    const size_t count = runs_chart_count(loop);
    for (size_t i = 0; i < count; i++) {
        if (!runs_chart_reachable(&charts[i], &pool, loop, found, i)) {
            arena_free(&pool);
            return FAIL_MEMORY(error);
        }
    }
    const phrase title = phrase_of("%s: reachable sets", loop->name);
    const phrase subtitle = runs_describe_reachable(&found->reachable);
    const size_t columns = count == 1 ? 1 : (count <= 4 ? 2 : 3);
    const chart_sheet sheet = {title.text, subtitle.text, charts,
                               count,      columns,       count <= 4 ? 960 / (int)columns : 400,
                               280};
    const figure picture = chart_figure(&sheet);
    const smalto_status status = figure_save(group, "reach", &picture, error);
    arena_free(&pool);
    return status;
}
