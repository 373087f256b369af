/* The insides of the library's public types. */
#ifndef SMALTO_API_OBJECTS_H
#define SMALTO_API_OBJECTS_H

#include "api/cell_index.h"
#include "api/common.h"
#include "api/inputs.h"
#include "smalto/smalto.h"

struct smalto_options {
    option_value values[COMMON_COUNT];
    void (*report)(void *context, const smalto_progress *progress);
    void *report_context;
    bool (*cancelled)(void *context);
    void *cancel_context;
    arena memory;
};

struct smalto_model {
    model *loop;
    const char *network, *network_dir, *shield; /* The options it was loaded with, or NULL. */
    input_list inputs;
    arena memory;
};

struct smalto_result {
    const smalto_model *source;
    model
        *variant; /* The model under the analysis's own options, or NULL if those change nothing. */
    verify_result verified;
    cell_index index;
    char *summary;
};

/* The options themselves, or the defaults for NULL. */
const smalto_options *api_options_or_defaults(const smalto_options *options);

/* A stop token for the options' time limit, from now, and for their cancel callback. */
stop_token api_stop_token(const smalto_options *options);

/* One analysis in progress. It points into itself, so it must stay where it is. */
typedef struct {
    const model *loop;
    model *variant; /* For the caller to free. */
    analysis_options settings;
    const smalto_options *options;
    stop_token stop;
    double started;
} api_run;

/* Applies the options, which may be NULL, to the model and to the analysis. */
smalto_status api_run_begin(api_run *run, const smalto_model *loaded, const smalto_options *options,
                            smalto_error *error);

static inline smalto_bounds api_bounds(interval bounds)
{
    return (smalto_bounds){bounds.lo, bounds.hi};
}

#endif
