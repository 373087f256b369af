/* Verifying a model: the user's options, their defaults, and the result that reports draw on. */
#ifndef SMALTO_ANALYSIS_VERIFY_H
#define SMALTO_ANALYSIS_VERIFY_H

#include "abstraction/refine.h"
#include "analysis/audit.h"
#include "analysis/counterexample.h"

typedef enum {
    METHOD_AUTO,
    METHOD_PARTITION,
    METHOD_UNROLL
} method_choice;

/* The words for these on the command line and in summaries. */
const char *verify_method_name(method_choice use);
const char *verify_aim_name(aim target);

enum {
    VERIFY_MOST_THREADS = 1024,
    VERIFY_MOST_SECONDS = 1000000000, /* Of time or of work. */
    VERIFY_LEAST_BYTES = 16 << 20
};

/* A zeroed one asks for every default. */
typedef struct {
    method_choice use;
    aim target;
    bool has_precision;
    bool then_map; /* Once the aim is met, go on as for the default aim, within the limits. */
    double precision;
    double work;    /* In nominal seconds of one thread. */
    double seconds; /* The time limit, for the record: it is `limit` that enforces it. */
    size_t cells;
    size_t bytes;  /* For the whole process... */
    size_t held;   /* ...of which the caller holds this much, beside the model. */
    bool is_stage; /* Of an analysis that has passed verify_check_memory as a whole. */
    int threads;
    const stop_token *limit;                                  /* May be NULL. */
    void (*progress)(void *context, const cell_tally *tally); /* May be NULL. */
    void *context;
    const worker_pool *pool; /* May be NULL. Only verify_run and tolerance_run use it. */
    const char *resume;      /* The folder of a saved run to continue; may be NULL. */
    bool will_save;          /* Leave the refinement in the result, and time to write it all. */
    double seconds_per_cell; /* Without `will_save`: time to leave for the caller's own use. */
} verify_options;

int verify_default_threads(void);
size_t verify_default_bytes(void);

/* What writing a folder takes on a slow processor: the pictures and the page, within a time limit
 * of `allowed` seconds, and each cell. */
double verify_saving_seconds(double allowed);
double verify_cell_seconds(const model *loop);

/* The options with each default filled in. A limit that is still 0 does not apply. */
verify_options verify_resolve(const verify_options *options);

/* What refine_run needs to follow the options and their defaults. Its `bytes` are the whole
 * process's, until verify_divide_memory. */
refine_options verify_plan(const verify_options *options);

typedef struct {
    const model *loop;      /* Borrowed. */
    verify_options options; /* Resolved, and without the stop token and the callback. */
    refine_result found;
    audit_tally audit;
    bool proved_again;      /* It resumed a run whose bounds could not be trusted. */
    counterexample failure; /* A failing run from the worst start, sought if the model is unsafe. */
    double seconds;
    refinement *session; /* If it was kept, and until it is saved. It may only be saved. */
} verify_result;

/* Every stop leaves sound bounds and is a success. Free the result with verify_result_free; after a
 * failure there is nothing to free. */
smalto_status verify_run(verify_result *result, const model *loop, const verify_options *options,
                         smalto_error *error);
void verify_result_free(verify_result *result);

#endif
