/* The public verification and export, and their result. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/objects.h"
#include "api/save.h"
#include "base/invariant.h"
#include "report/summary.h"

static const smalto_verdict PUBLIC_VERDICTS[] = {[VERDICT_SAFE] = SMALTO_SAFE,
                                                 [VERDICT_UNSAFE] = SMALTO_UNSAFE,
                                                 [VERDICT_UNDECIDED] = SMALTO_UNDECIDED};

static verdict internal_verdict(smalto_verdict judged)
{
    if (judged == SMALTO_SAFE) {
        return VERDICT_SAFE;
    }
    return judged == SMALTO_UNSAFE ? VERDICT_UNSAFE : VERDICT_UNDECIDED;
}

const char *smalto_verdict_name(smalto_verdict judged)
{
    return verdict_name(internal_verdict(judged));
}

static smalto_status export_into(smalto_result *result, const api_run *run, const char *path,
                                 smalto_error *error)
{
    const export_options asked = common_export_options(run->options->values);
    const folder_request folder = {.path = path,
                                   .command = PART_EXPORT,
                                   .format = asked.format,
                                   .loop = run->loop,
                                   .inputs = &result->source->inputs};
    TRY(folder_probe(&folder, NULL, error));
    export_result exported;
    TRY(export_run(&exported, run->loop, &run->settings, &asked, error));
    const smalto_status status = save_export(NULL, &folder, &exported, error);
    result->verified = exported.bounds;
    exported.bounds = (verify_result){0};
    export_result_free(&exported);
    return status;
}

static smalto_status fill(smalto_result *result, const smalto_model *loaded, const char *folder,
                          const smalto_options *options, smalto_error *error)
{
    api_run run;
    TRY(api_run_begin(&run, loaded, options, error));
    result->source = loaded;
    result->variant = run.variant;
    TRY(folder != NULL ? export_into(result, &run, folder, error)
                       : verify_run(&result->verified, run.loop, &run.settings, error));
    TRY(cell_index_build(&result->index, &result->verified.found.map, error));
    return json_print(&result->summary, summary_json(&result->verified, NULL), error);
}

/* Exports into `folder`, or only verifies if that is NULL. */
static smalto_status analyse(smalto_result **result, const smalto_model *loaded, const char *folder,
                             const smalto_options *options, smalto_error *error)
{
    *result = calloc(1, sizeof **result);
    if (*result == NULL) {
        return FAIL_MEMORY(error);
    }
    const smalto_status status = fill(*result, loaded, folder, options, error);
    if (status != SMALTO_OK) {
        smalto_result_free(*result);
        *result = NULL;
    }
    return status;
}

smalto_status smalto_verify(smalto_result **result, const smalto_model *loaded,
                            const smalto_options *options, smalto_error *error)
{
    return analyse(result, loaded, NULL, options, error);
}

smalto_status smalto_export(smalto_result **result, const smalto_model *loaded, const char *folder,
                            const smalto_options *options, smalto_error *error)
{
    /* An empty name is refused with the remedy. */
    return analyse(result, loaded, folder != NULL ? folder : "", options, error);
}

void smalto_result_free(smalto_result *result)
{
    if (result != NULL) {
        free(result->summary);
        cell_index_free(&result->index);
        verify_result_free(&result->verified);
        model_free(result->variant);
        free(result);
    }
}

smalto_verdict smalto_result_verdict(const smalto_result *result)
{
    return PUBLIC_VERDICTS[result->verified.found.judged];
}

smalto_bounds smalto_result_worst(const smalto_result *result, double *state)
{
    const verify_result *verified = &result->verified;
    if (state != NULL) {
        memcpy(state, verified->found.worst_state, verified->loop->state_count * sizeof *state);
    }
    return api_bounds(verified->found.tally.worst);
}

smalto_bounds smalto_result_mean(const smalto_result *result)
{
    return api_bounds(result->verified.found.tally.mean);
}

double smalto_result_volume(const smalto_result *result, smalto_verdict judged)
{
    return result->verified.found.tally.volume[internal_verdict(judged)];
}

const char *smalto_result_stopped(const smalto_result *result)
{
    return stop_reason_name(result->verified.found.stopped);
}

const char *smalto_result_summary(const smalto_result *result)
{
    return result->summary;
}

size_t smalto_result_cell_count(const smalto_result *result)
{
    return result->verified.found.map.count;
}

/* `known` is NULL where nothing is. */
static smalto_verdict answer(const smalto_result *result, const interval *known,
                             smalto_bounds *bounds)
{
    if (bounds != NULL) {
        *bounds = known != NULL ? api_bounds(*known) : (smalto_bounds){0, 1};
    }
    return known != NULL ? PUBLIC_VERDICTS[verdict_of(result->verified.loop, *known)]
                         : SMALTO_UNDECIDED;
}

smalto_verdict smalto_result_cell(const smalto_result *result, size_t index, smalto_bounds *bounds,
                                  double *low, double *high)
{
    const cell_map *map = &result->verified.found.map;
    if (index >= map->count) {
        return answer(result, NULL, bounds);
    }
    for (size_t i = 0; i < map->sides; i++) {
        const interval side = map->boxes[index * map->sides + i];
        if (low != NULL) {
            low[i] = side.lo;
        }
        if (high != NULL) {
            high[i] = side.hi;
        }
    }
    return answer(result, &map->bounds[index], bounds);
}

smalto_verdict smalto_result_lookup(const smalto_result *result, const double *state,
                                    smalto_bounds *bounds)
{
    const model *loop = result->verified.loop;
    for (size_t i = 0; i < loop->state_count; i++) {
        if (loop->variables[i].kind == VARIABLE_INTEGER && state[i] != floor(state[i])) {
            return answer(result, NULL, bounds);
        }
    }
    interval known;
    return answer(result, cell_index_find(&known, &result->index, state) ? &known : NULL, bounds);
}

smalto_status smalto_result_save(const smalto_result *result, const char *folder,
                                 smalto_error *error)
{
    if (folder == NULL) {
        return FAIL_INPUT(error, "the output folder is NULL; use \".\" for the current one");
    }
    TRY(invariant_begin(error));
    const folder_request request = {.path = folder,
                                    .command = PART_VERIFY,
                                    .loop = result->verified.loop,
                                    .inputs = &result->source->inputs};
    TRY(folder_probe(&request, NULL, error));
    save_outcome outcome;
    const smalto_status status = save_verification(&outcome, &request, &result->verified, NULL,
                                                   &(view_request){0}, NULL, error);
    free(outcome.summary);
    return status;
}
