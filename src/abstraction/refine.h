/* Refining one abstraction, or both, until an aim or a limit is met. */
#ifndef SMALTO_ABSTRACTION_REFINE_H
#define SMALTO_ABSTRACTION_REFINE_H

#include "abstraction/method.h"

typedef enum {
    STOP_PRECISION,
    STOP_WORK,
    STOP_TIME,
    STOP_MEMORY,
    STOP_CELLS,
    STOP_STALLED,
    STOP_INTERRUPT
} stop_reason;

/* The word for it in summaries: "precision", "work" and so on. */
const char *stop_reason_name(stop_reason reason);

typedef struct {
    cell_map map;
    cell_map invariant;  /* Of an endless model: see `invariant` in method.h. */
    cell_tally tally;    /* `worst.lo` may exceed every cell's lower bound: a point attains it. */
    double *worst_state; /* state_count values: the start that attains tally.worst.lo. */
    const method *used;  /* The method whose cells these are. */
    uint64_t work;
    verdict judged;
    stop_reason stopped;
    unsigned notes; /* STEP_NOTE bits. */
} refine_result;

/* Every stop leaves sound bounds and is a success. Free the result with refine_result_free. */
smalto_status refine_run(refine_result *result, const model *loop, const analysis_options *options,
                         smalto_error *error);
void refine_result_free(refine_result *result);

/* The same in parts, for callers that refine more than once or need the abstraction itself. */
typedef struct refinement refinement;

/* The model and the options' stop token, which may change between calls, outlive the refinement.
 * Nothing is refined yet. */
smalto_status refine_open(refinement **self, const model *loop, const analysis_options *options,
                          smalto_error *error);
void refine_close(refinement *self);

/* Refines until the aim or a limit is met, or `work` more has been done (0: no such limit). The
 * options' own `work` plays no part. */
stop_reason refine_continue(refinement *self, uint64_t work);

/* All the work so far, a restored run's included. */
uint64_t refinement_work(const refinement *self);

/* The memory that the abstractions hold. */
size_t refinement_bytes(const refinement *self);

/* A map leaves a cell alone once it has a verdict, however loose its bounds. This narrows the mean
 * gap of an unrolled map towards `gap`, for at most `work`, and keeps the aim. */
void refine_polish(refinement *self, double gap, uint64_t work);

/* The precision at which the cells so far would meet the aim. */
double refine_precision(const refinement *self);

/* Changes what refine_continue works towards. */
void refine_aim(refinement *self, aim target, double precision);

/* Solves the geometry again under `loop`, which differs from the earlier model only in the faults'
 * rates; the earlier one may then be freed. It is quick if options.rates_vary was set, and only
 * then may a single rate become a range. */
void refine_rebind(refinement *self, const model *loop);

/* The bounds so far. Without `with_map`, result->map is empty and the totals are those of the
 * better method alone. */
smalto_status refine_read(refine_result *result, const refinement *self, bool with_map,
                          smalto_error *error);

/* Calls `visit` for each of the better method's cells, without making a map. */
void refine_visit(const refinement *self, cell_visitor visit, void *context);

/* Writes all that was found, for a model that has never been rebound. */
void refine_save(record_writer *writer, const refinement *self);

/* Fills a refinement that has just been opened, on the same model, from the rest of the record.
 * After a failure, only close it. */
smalto_status refine_restore(refinement *self, packet *record, saved_format format,
                             smalto_error *error);

/* Adds the better method's abstraction to `graph`, with its entries in the order of the map.
 * Returns the work of stepping for that. Once it passes `work`, the graph is full. */
uint64_t refine_graph(step_graph *graph, const refinement *self, uint64_t work);

#endif
