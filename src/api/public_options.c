/* The public options, and how an analysis follows them. */
#include <stdlib.h>
#include <string.h>

#include "api/objects.h"
#include "base/invariant.h"
#include "base/suggest.h"

const char *smalto_version(void)
{
    return SMALTO_VERSION;
}

smalto_status smalto_options_new(smalto_options **options, smalto_error *error)
{
    *options = calloc(1, sizeof **options);
    if (*options == NULL) {
        return FAIL_MEMORY(error);
    }
    return SMALTO_OK;
}

void smalto_options_free(smalto_options *options)
{
    if (options != NULL) {
        arena_free(&options->memory);
        free(options);
    }
}

static smalto_status set_flag(option_value *flag, const char *name, const char *text,
                              smalto_error *error)
{
    const option choice = {name, "false|true", .kind = OPTION_CHOICE};
    option_value chosen = {0};
    TRY(option_read(&chosen, &choice, text, error));
    flag->count = (size_t)chosen.whole;
    return SMALTO_OK;
}

smalto_status smalto_options_set(smalto_options *options, const char *name, const char *value,
                                 smalto_error *error)
{
    if (options == NULL || name == NULL || value == NULL) {
        return FAIL_INPUT(error, "smalto_options_set needs options, a name and a value, not NULL");
    }
    suggestion nearest = {.word = name + strspn(name, "-")};
    for (unsigned i = 0; i < COMMON_COUNT; i++) {
        const option *entry = &common_options[i];
        if ((TAKES(i) & (TAKES_MODEL | TAKES_REFINEMENT | TAKES_EXPORT)) == 0) {
            continue;
        }
        if (strcmp(entry->name, name) == 0) {
            option_value *kept = &options->values[i];
            return entry->kind == OPTION_FLAG
                       ? set_flag(kept, name, value, error)
                       : option_add(kept, &options->memory, entry, value, error);
        }
        suggest_offer(&nearest, entry->name);
    }
    if (nearest.best != NULL) {
        return FAIL_INPUT(error, "there is no option \"%s\"; did you mean \"%s\"?", name,
                          nearest.best);
    }
    return FAIL_INPUT(error, "there is no option \"%s\"; smalto/smalto.h lists them", name);
}

void smalto_options_on_progress(smalto_options *options,
                                void (*report)(void *context, const smalto_progress *progress),
                                void *context)
{
    options->report = report;
    options->report_context = context;
}

void smalto_options_on_cancel(smalto_options *options, bool (*cancelled)(void *context),
                              void *context)
{
    options->cancelled = cancelled;
    options->cancel_context = context;
}

const smalto_options *api_options_or_defaults(const smalto_options *options)
{
    static const smalto_options defaults;
    return options != NULL ? options : &defaults;
}

stop_token api_stop_token(const smalto_options *options)
{
    const double seconds = options->values[COMMON_TIME].number;
    return (stop_token){seconds > 0 ? clock_now() + seconds : 0, options->cancelled,
                        options->cancel_context};
}

static void report_progress(void *context, const cell_tally *tally)
{
    const api_run *run = context;
    const smalto_progress progress = {clock_now() - run->started, tally->count,
                                      api_bounds(tally->worst), api_bounds(tally->mean),
                                      tally->volume[VERDICT_UNDECIDED]};
    run->options->report(run->options->report_context, &progress);
}

static bool differs(const char *asked, const char *loaded)
{
    return asked != NULL && (loaded == NULL || strcmp(asked, loaded) != 0);
}

smalto_status api_run_begin(api_run *run, const smalto_model *loaded, const smalto_options *options,
                            smalto_error *error)
{
    options = api_options_or_defaults(options);
    *run = (api_run){.settings = common_verify_options(options->values),
                     .options = options,
                     .stop = api_stop_token(options),
                     .started = clock_now()};
    run->settings.stop = &run->stop;
    run->settings.progress = options->report != NULL ? report_progress : NULL;
    run->settings.context = run;
    if (loaded == NULL) {
        return FAIL_INPUT(error, "the model is NULL; load one first");
    }
    TRY(invariant_begin(error));
    const model_overrides changes = common_overrides(options->values);
    if (differs(changes.network, loaded->network) ||
        differs(changes.network_dir, loaded->network_dir) ||
        differs(changes.shield, loaded->shield)) {
        return FAIL_INPUT(error, "a loaded model's networks cannot change, nor can its shield; "
                                 "load it again with these options");
    }
    if (changes.horizon != NULL || changes.threshold != NULL || changes.set_count > 0 ||
        changes.initial_count > 0) {
        TRY(model_reload(&run->variant, loaded->loop, &changes, error));
    }
    run->loop = run->variant != NULL ? run->variant : loaded->loop;
    return SMALTO_OK;
}
