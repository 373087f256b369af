#include "analysis/verify.h"

#include <math.h>

/* What the program, its libraries and a usual model take before any cell exists. */
static const size_t RESIDENT_BYTES = (size_t)8 << 20;

refine_options verify_plan(const verify_options *options)
{
    static const method *const methods[] = {[METHOD_AUTO] = NULL,
                                            [METHOD_PARTITION] = &partition_method,
                                            [METHOD_UNROLL] = &unroll_method};
    const verify_options asked = verify_resolve(options);
    const size_t bytes = asked.bytes > VERIFY_LEAST_BYTES ? asked.bytes : VERIFY_LEAST_BYTES;
    return (refine_options){.only = methods[asked.use],
                            .settings = {.target = asked.target,
                                         .precision = asked.precision,
                                         .threads = asked.threads,
                                         .limit = asked.limit},
                            .work = (uint64_t)ceil(asked.work * 1e9),
                            .cells = asked.cells,
                            .bytes = bytes - RESIDENT_BYTES,
                            .progress = asked.progress,
                            .context = asked.context};
}

smalto_status verify_run(verify_result *result, const model *loop, const verify_options *options,
                         smalto_error *error)
{
    const double started = watch_now();
    *result = (verify_result){.loop = loop, .options = verify_resolve(options)};
    const refine_options plan = verify_plan(&result->options);
    result->options.limit = NULL;
    result->options.progress = NULL;
    result->options.context = NULL;
    TRY(refine_run(&result->found, loop, &plan, error));
    result->seconds = watch_now() - started;
    return SMALTO_OK;
}

void verify_result_free(verify_result *result)
{
    refine_result_free(&result->found);
}
