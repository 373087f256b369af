#include "cli/arguments.h"

#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/catalogue.h"

typedef struct {
    invocation *call;
    const command *chosen;
    char *const *next;
} reader;

bool arguments_mention(char *const *words, const char *flag)
{
    for (; *words != NULL && strcmp(*words, "--") != 0; words++) {
        if (strcmp(*words, flag) == 0) {
            return true;
        }
    }
    return false;
}

smalto_status arguments_command(const command **chosen, const char *name, smalto_error *error)
{
    suggestion nearest = {.word = name};
    for (size_t i = 0; (*chosen = catalogue_command(i)) != NULL; i++) {
        if (strcmp((*chosen)->name, name) == 0) {
            return SMALTO_OK;
        }
        suggest_offer(&nearest, (*chosen)->name);
    }
    if (name[0] == '-') {
        return FAIL_INPUT(error, "a command must come before %s; see smalto --help", name);
    }
    if (strpbrk(name, "./") != NULL) {
        return FAIL_INPUT(error, "a command must come before the file, as in: smalto verify %s",
                          name);
    }
    if (nearest.best != NULL) {
        return FAIL_INPUT(error, "there is no command \"%s\"; did you mean %s?", name,
                          nearest.best);
    }
    return FAIL_INPUT(error, "there is no command \"%s\"; see smalto --help", name);
}

/* Where the value of the command's option at `place` is kept. */
static option_value *value_at(const reader *line, size_t place)
{
    if (place < line->chosen->option_count) {
        return &line->call->own[place];
    }
    return &line->call->common[catalogue_option(line->chosen, place) - common_options];
}

static bool find_option(size_t *place, const command *chosen, const char *name)
{
    const option *entry = NULL;
    for (*place = 0; (entry = catalogue_option(chosen, *place)) != NULL; ++*place) {
        if (strcmp(entry->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static smalto_status refuse_option(const command *chosen, const char *word, const char *name,
                                   smalto_error *error)
{
    suggestion nearest = {.word = name};
    const option *entry = NULL;
    for (size_t i = 0; (entry = catalogue_option(chosen, i)) != NULL; i++) {
        suggest_offer(&nearest, entry->name);
    }
    const int length = (int)strcspn(word, "=");
    if (nearest.best != NULL) {
        return FAIL_INPUT(error, "%s has no option %.*s; did you mean --%s?", chosen->name, length,
                          word, nearest.best);
    }
    return FAIL_INPUT(error, "%s has no option %.*s; see smalto %s --help", chosen->name, length,
                      word, chosen->name);
}

static smalto_status store(reader *line, size_t place, const char *text, smalto_error *error)
{
    const option *entry = catalogue_option(line->chosen, place);
    option_value *value = value_at(line, place);
    if (value->count > 0 && entry->kind == OPTION_FILE && !entry->repeats) {
        return FAIL_INPUT(error, "%s takes one --%s, but got both %s and %s", line->chosen->name,
                          entry->name, value->text, text);
    }
    return option_add(value, &line->call->memory, entry, text, error);
}

static smalto_status read_option(reader *line, const char *word, smalto_error *error)
{
    const size_t dashes = strspn(word, "-");
    const char *equals = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + dashes, "="), word + dashes);
    size_t place = 0;
    if (dashes != 2 || !find_option(&place, line->chosen, name)) {
        return refuse_option(line->chosen, word, name, error);
    }
    const option *entry = catalogue_option(line->chosen, place);
    if (entry->kind == OPTION_FLAG) {
        if (equals != NULL) {
            return FAIL_INPUT(error, "--%s takes no value; write it alone", name);
        }
        value_at(line, place)->count++;
        return SMALTO_OK;
    }
    if (equals != NULL) {
        return store(line, place, equals + 1, error);
    }
    if (*line->next == NULL || strncmp(*line->next, "--", 2) == 0) {
        return FAIL_INPUT(error, "--%s needs a value; write --%s %s", name, name, entry->value);
    }
    return store(line, place, *line->next++, error);
}

static smalto_status read_operand(reader *line, const char *word, smalto_error *error)
{
    if (line->call->operand != NULL) {
        return FAIL_INPUT(error,
                          "%s takes one %s, but got both \"%s\" and \"%s\"; put quotes around "
                          "anything with spaces, and repeat an option for each of its values",
                          line->chosen->name, line->chosen->operand, line->call->operand, word);
    }
    line->call->operand = word;
    return SMALTO_OK;
}

static smalto_status complete(const reader *line, smalto_error *error)
{
    const command *chosen = line->chosen;
    if (line->call->operand == NULL || line->call->operand[0] == '\0') {
        return FAIL_INPUT(error, "%s needs a %s; see smalto %s --help", chosen->name,
                          chosen->operand, chosen->name);
    }
    const option *entry = NULL;
    for (size_t i = 0; (entry = catalogue_option(chosen, i)) != NULL; i++) {
        option_value *value = value_at(line, i);
        if (value->count == 0 && entry->required) {
            return FAIL_INPUT(error, "%s needs --%s %s; see smalto %s --help", chosen->name,
                              entry->name, entry->value, chosen->name);
        }
        if (value->count == 0 && entry->fallback != NULL) {
            TRY(option_read(value, entry, entry->fallback, error));
        }
    }
    line->call->json = line->call->common[COMMON_JSON].count > 0;
    return SMALTO_OK;
}

smalto_status arguments_read(invocation *call, const command *chosen, char *const *words,
                             smalto_error *error)
{
    reader line = {call, chosen, words};
    call->own = arena_array(&call->memory, chosen->option_count + 1, sizeof *call->own);
    if (call->own == NULL) {
        return FAIL_MEMORY(error);
    }
    bool options_ended = false;
    while (*line.next != NULL) {
        const char *word = *line.next++;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            TRY(read_operand(&line, word, error));
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            TRY(read_option(&line, word, error));
        }
    }
    return complete(&line, error);
}
