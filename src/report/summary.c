/* The summary for programs. */
#include "report/summary.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "smalto/version.h"
#include "system/load.h"
#include "system/shield.h"
#include "system/step.h"

static void write_range(json_writer *json, const char *key, double lo, double hi)
{
    json_array(json, key);
    json_number(json, NULL, lo);
    json_number(json, NULL, hi);
    json_close(json);
}

static void write_bounds(json_writer *json, const model *loop, const refine_result *found)
{
    const cell_tally *tally = &found->tally;
    json_object(json, "worst");
    json_number(json, "lower", tally->worst.lo);
    json_number(json, "upper", tally->worst.hi);
    json_object(json, "state");
    for (size_t i = 0; i < loop->state_count; i++) {
        json_number(json, loop->variables[i].name, found->worst_state[i]);
    }
    json_close(json);
    json_close(json);
    json_bounds(json, "mean", tally->mean.lo, tally->mean.hi);
    json_object(json, "volume");
    for (verdict each = VERDICT_SAFE; each <= VERDICT_UNDECIDED; each++) {
        json_number(json, verdict_name(each), tally->volume[each]);
    }
    json_close(json);
}

/* A limit of 0 does not apply, and is written as null. */
static void write_limit(json_writer *json, const char *key, double limit)
{
    json_number(json, key, limit > 0 ? limit : NAN);
}

static void write_options(json_writer *json, const analysis_options *options)
{
    json_object(json, "options");
    json_text(json, "method", method_name(options->method));
    json_text(json, "aim", verify_aim_name(options->aim));
    json_number(json, "precision", options->precision);
    write_limit(json, "work", options->work);
    write_limit(json, "time", options->time);
    write_limit(json, "memory", (double)options->memory);
    write_limit(json, "max_cells", (double)options->max_cells);
    json_number(json, "threads", options->threads);
    json_close(json);
}

static void write_file(json_writer *json, const char *key, const char *path, const char *hash)
{
    json_object(json, key);
    json_text(json, "path", path);
    json_text(json, "sha256", hash);
    json_close(json);
}

/* The constants and the initial box are here because options may have changed the file's. */
void summary_write_inputs(json_writer *json, const model *loop)
{
    json_object(json, "inputs");
    write_file(json, "model", loop->path, loop->hash);
    json_array(json, "networks");
    const model_controller *controller = &loop->controller;
    for (size_t i = 0; i < controller->network_count; i++) {
        write_file(json, NULL, controller->network_paths[i], policy_hash(controller->networks[i]));
    }
    json_close(json);
    if (loop->shield != NULL) {
        write_file(json, "shield", loop->shield->path, loop->shield->hash);
    }
    json_object(json, "constants");
    for (size_t i = 0; i < loop->constant_count; i++) {
        json_number(json, loop->constants[i].name, text_as_written(loop->constants[i].value));
    }
    json_close(json);
    json_object(json, "initial");
    for (size_t i = 0; i < loop->state_count; i++) {
        const model_variable *variable = &loop->variables[i];
        write_range(json, variable->name, text_as_written(variable->low),
                    text_as_written(variable->high));
    }
    json_close(json);
    json_close(json);
}

void summary_write_provenance(json_writer *json, const model *loop, const analysis_options *options)
{
    json_text(json, "version", SMALTO_VERSION);
    write_options(json, options);
    summary_write_inputs(json, loop);
}

static const struct {
    unsigned bit;
    const char *name, *meaning, *consequence;
} notes[] = {
    {STEP_NOTE_UNDEFINED, "undefined", "Some runs need an expression that has no value",
     "They count as failed."},
    {STEP_NOTE_MAYBE_UNDEFINED, "maybe_undefined",
     "Some runs may need an expression that has no value",
     "The upper bounds count them as failed."},
    {STEP_NOTE_DIVERGED, "diverged",
     "The ODE's solution could not be enclosed for some runs; it may grow without bound",
     "The upper bounds count them as failed."},
    {STEP_NOTE_STIFF, "stiff",
     "The ODE needed too many integration steps for some runs; it may be stiff",
     "The upper bounds count them as failed."},
    {NOTE_IGNORES_INPUTS, "ignores_inputs",
     "The controller's outputs ignore all of its network's inputs",
     "Check that the right network and the right output are read."},
};

unsigned summary_model_notes(const model *loop)
{
    return model_ignores_inputs(loop) ? NOTE_IGNORES_INPUTS : 0;
}

phrase summary_note(const model *loop, unsigned bits, unsigned bit)
{
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (notes[i].bit != (bits & bit)) {
            continue;
        }
        const bool undefined = bit == STEP_NOTE_UNDEFINED || bit == STEP_NOTE_MAYBE_UNDEFINED;
        /* A saved run keeps no blame, so then any hazard may be the cause. */
        const listing causes = model_list_causes(loop, bits >> CAUSE_FIRST_BIT != 0 ? bits : ~0U);
        if (!undefined || causes.count == 0) {
            return phrase_of("%s. %s", notes[i].meaning, notes[i].consequence);
        }
        return phrase_of("%s%s %s. %s", notes[i].meaning, causes.count == 1 ? ":" : ", among",
                         causes.text, notes[i].consequence);
    }
    return phrase_of("%s", "");
}

void summary_write_notes(json_writer *json, const model *loop, unsigned bits)
{
    json_array(json, "notes");
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if ((bits & notes[i].bit) != 0) {
            json_object(json, NULL);
            json_text(json, "kind", notes[i].name);
            json_text(json, "message", summary_note(loop, bits, notes[i].bit).text);
            json_close(json);
        }
    }
    json_close(json);
}

void summary_write_question(json_writer *json, const model *loop)
{
    json_count(json, "format", 1);
    json_text(json, "model", loop->name);
    if (loop->endless) {
        json_text(json, "horizon", "inf");
    } else {
        json_count(json, "horizon", loop->horizon);
    }
    json_number(json, "threshold", text_as_written(loop->threshold));
}

void summary_write_audit(json_writer *json, audit_tally audit)
{
    json_object(json, "audit");
    json_count(json, "runs", audit.runs);
    json_number(json, "work", (double)audit.work / 1e9);
    json_close(json);
}

static void write_summary(json_writer *json, const verify_result *result, const char *tighter_run)
{
    const model *loop = result->loop;
    const refine_result *found = &result->found;
    summary_write_question(json, loop);
    json_text(json, "verdict", verdict_name(found->judged));
    write_bounds(json, loop, found);
    json_count(json, "cells", found->map.count);
    json_text(json, "stopped", stop_reason_name(found->stopped));
    json_number(json, "seconds", round(result->seconds * 1e3) / 1e3);
    json_number(json, "work", (double)found->work / 1e9);
    summary_write_audit(json, result->audit);
    json_text(json, "method", found->used->name);
    summary_write_notes(json, loop, found->notes | summary_model_notes(loop));
    if (loop->endless) {
        json_count(json, "invariant_boxes", found->invariant.count);
    }
    if (tighter_run != NULL) {
        json_text(json, "tighter_run", tighter_run);
    }
    summary_write_provenance(json, loop, &result->options);
    if (result->failure.found) {
        json_object(json, "counterexample");
        counterexample_write(json, loop, &result->failure);
        json_close(json);
    }
}

void summary_write_json(json_writer *json, const verify_result *result)
{
    write_summary(json, result, NULL);
}

smalto_status summary_to_text(char **text, const verify_result *result, const char *tighter_run,
                              smalto_error *error)
{
    size_t size = 0;
    *text = NULL;
    FILE *stream = open_memstream(text, &size);
    if (stream == NULL) {
        return FAIL_MEMORY(error);
    }
    json_writer json = json_begin(stream);
    write_summary(&json, result, tighter_run);
    json_end(&json);
    const bool failed = ferror(stream) != 0;
    if (fclose(stream) != 0 || failed || *text == NULL) {
        free(*text);
        *text = NULL;
        return FAIL_MEMORY(error);
    }
    return SMALTO_OK;
}
