/* The public options. */
#include <stdlib.h>
#include <string.h>

#include "api/request.h"
#include "base/suggest.h"

const smalto_option *smalto_option_at(const char *command, size_t index)
{
    const unsigned commands = command != NULL ? option_command(command) : FOR_ALL;
    const option_row *row = NULL;
    for (size_t i = 0; (row = option_row_at(i)) != NULL; i++) {
        if ((row->commands & commands) != 0 && index-- == 0) {
            return &row->entry;
        }
    }
    return NULL;
}

smalto_status smalto_options_new(smalto_options **options, smalto_error *error)
{
    *options = calloc(1, sizeof **options);
    return *options != NULL ? SMALTO_OK : FAIL_MEMORY(error);
}

smalto_status smalto_options_for(smalto_options **options, const char *command, smalto_error *error)
{
    *options = NULL;
    if (command == NULL || option_command(command) == 0) {
        return FAIL_INPUT(error, "there is no command \"%s\"", command != NULL ? command : "");
    }
    TRY(smalto_options_new(options, error));
    (*options)->command = option_command(command);
    return SMALTO_OK;
}

void smalto_options_free(smalto_options *options)
{
    if (options != NULL) {
        arena_free(&options->memory);
        free(options);
    }
}

/* The last row of that name which the options take: for any analysis, that is the shared one. */
static smalto_status find(const option_row **found, const smalto_options *options, const char *name,
                          smalto_error *error)
{
    *found = NULL;
    if (options == NULL || name == NULL) {
        return FAIL_INPUT(error, "the options or the option's name is NULL");
    }
    suggestion nearest = {.word = name + strspn(name, "-")};
    bool elsewhere = false;
    const option_row *row = NULL;
    for (size_t i = 0; (row = option_row_at(i)) != NULL; i++) {
        const bool named = strcmp(row->entry.name, name) == 0;
        if (options->command != 0 ? (row->commands & options->command) == 0
                                  : row->id >= OPTION_OUT) {
            elsewhere |= named;
        } else if (named) {
            *found = row;
        } else {
            suggest_offer(&nearest, row->entry.name);
        }
    }
    if (*found != NULL) {
        return SMALTO_OK;
    }
    if (elsewhere) {
        return FAIL_INPUT(error,
                          "these options do not take \"%s\"; make them with smalto_options_for, "
                          "for a command that does",
                          name);
    }
    if (nearest.best != NULL) {
        return FAIL_INPUT(error, "there is no option \"%s\"; did you mean \"%s\"?", name,
                          nearest.best);
    }
    return FAIL_INPUT(error, "there is no option \"%s\"; smalto_option_at lists them", name);
}

smalto_status smalto_options_set(smalto_options *options, const char *name, const char *value,
                                 smalto_error *error)
{
    if (options == NULL || name == NULL || value == NULL) {
        return FAIL_INPUT(error, "smalto_options_set needs options, a name and a value, not NULL");
    }
    const option_row *row = NULL;
    TRY(find(&row, options, name, error));
    option_value *kept = &options->values[row->id];
    if (row->entry.kind != SMALTO_OPTION_FLAG) {
        return option_add(kept, &options->memory, &row->entry, value, error);
    }
    const smalto_option choice = {name, "false|true", .kind = SMALTO_OPTION_CHOICE};
    TRY(option_add(kept, &options->memory, &choice, value, error));
    if (kept->whole == 0) {
        *kept = (option_value){0};
    }
    return SMALTO_OK;
}

smalto_status smalto_options_unset(smalto_options *options, const char *name, smalto_error *error)
{
    const option_row *row = NULL;
    TRY(find(&row, options, name, error));
    options->values[row->id] = (option_value){0};
    return SMALTO_OK;
}

size_t smalto_options_count(const smalto_options *options, const char *name)
{
    const option_row *row = NULL;
    return find(&row, options, name, NULL) == SMALTO_OK ? options->values[row->id].count : 0;
}

const char *smalto_options_get(const smalto_options *options, const char *name, size_t index)
{
    const option_row *row = NULL;
    if (find(&row, options, name, NULL) != SMALTO_OK || index >= options->values[row->id].count) {
        return NULL;
    }
    return options->values[row->id].texts[index];
}

void smalto_options_set_start(smalto_options *options, double moment)
{
    options->start = moment;
}

void smalto_options_on_progress(smalto_options *options,
                                void (*report)(void *context, const smalto_progress *progress),
                                void *context)
{
    options->report = report;
    options->report_context = context;
}

void smalto_options_on_notice(smalto_options *options,
                              void (*notify)(void *context, smalto_notice kind, const char *text),
                              void *context)
{
    options->notify = notify;
    options->notify_context = context;
}

void smalto_options_on_cancel(smalto_options *options, bool (*cancelled)(void *context),
                              void *context)
{
    options->cancelled = cancelled;
    options->cancel_context = context;
}
