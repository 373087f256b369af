#include "cli/arguments.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_NAMES = 128 /* Of the commands, or of one's options. */
};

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
    const char *names[MOST_NAMES];
    size_t count = 0;
    while (count < MOST_NAMES && (*chosen = command_at(count)) != NULL) {
        if (strcmp((*chosen)->name, name) == 0) {
            return SMALTO_OK;
        }
        names[count++] = (*chosen)->name;
    }
    if (name[0] == '-') {
        return refuse(error, "a command must come before %s; see smalto --help", name);
    }
    if (strpbrk(name, "./") != NULL) {
        return refuse(error, "a command must come before the file, as in: smalto verify %s", name);
    }
    const char *nearest = smalto_nearest_name(name, names, count);
    if (nearest != NULL) {
        return refuse(error, "there is no command \"%s\"; did you mean %s?", name, nearest);
    }
    return refuse(error, "there is no command \"%s\"; see smalto --help", name);
}

static const smalto_option *find_option(const command *chosen, const char *name)
{
    const smalto_option *entry = NULL;
    for (size_t i = 0; (entry = smalto_option_at(chosen->name, i)) != NULL; i++) {
        if (strcmp(entry->name, name) == 0) {
            break;
        }
    }
    return entry;
}

static smalto_status refuse_option(const command *chosen, const char *word, const char *name,
                                   smalto_error *error)
{
    const char *names[MOST_NAMES];
    size_t count = 0;
    const smalto_option *entry = NULL;
    while (count < MOST_NAMES && (entry = smalto_option_at(chosen->name, count)) != NULL) {
        names[count++] = entry->name;
    }
    const char *nearest = smalto_nearest_name(name, names, count);
    const int length = (int)strcspn(word, "=");
    if (nearest != NULL) {
        return refuse(error, "%s has no option %.*s; did you mean --%s?", chosen->name, length,
                      word, nearest);
    }
    return refuse(error, "%s has no option %.*s; see smalto %s --help", chosen->name, length, word,
                  chosen->name);
}

static smalto_status store(const reader *line, const smalto_option *entry, const char *text,
                           smalto_error *error)
{
    const char *earlier = smalto_options_get(line->call->options, entry->name, 0);
    if (earlier != NULL && entry->kind == SMALTO_OPTION_FILE && !entry->repeats) {
        return refuse(error, "%s takes one --%s, but got both %s and %s", line->chosen->name,
                      entry->name, earlier, text);
    }
    return smalto_options_set(line->call->options, entry->name, text, error);
}

static smalto_status read_option(reader *line, const char *word, smalto_error *error)
{
    const size_t dashes = strspn(word, "-");
    const char *equals = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + dashes, "="), word + dashes);
    const smalto_option *entry = dashes == 2 ? find_option(line->chosen, name) : NULL;
    if (entry == NULL) {
        return refuse_option(line->chosen, word, name, error);
    }
    if (entry->kind == SMALTO_OPTION_FLAG) {
        return equals != NULL ? refuse(error, "--%s takes no value; write it alone", name)
                              : store(line, entry, "true", error);
    }
    if (equals != NULL) {
        return store(line, entry, equals + 1, error);
    }
    if (*line->next == NULL || strncmp(*line->next, "--", 2) == 0) {
        return refuse(error, "--%s needs a value; write --%s %s", name, name, entry->value);
    }
    return store(line, entry, *line->next++, error);
}

static smalto_status read_operand(reader *line, const char *word, smalto_error *error)
{
    if (line->call->operand != NULL) {
        return refuse(error,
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
        return refuse(error, "%s needs a %s; see smalto %s --help", chosen->name, chosen->operand,
                      chosen->name);
    }
    const smalto_option *entry = NULL;
    for (size_t i = 0; (entry = smalto_option_at(chosen->name, i)) != NULL; i++) {
        if (entry->required && !invocation_has(line->call, entry->name)) {
            return refuse(error, "%s needs --%s %s; see smalto %s --help", chosen->name,
                          entry->name, entry->value, chosen->name);
        }
    }
    return SMALTO_OK;
}

smalto_status arguments_read(invocation *call, const command *chosen, char *const *words,
                             smalto_error *error)
{
    reader line = {call, chosen, words};
    TRY(smalto_options_for(&call->options, chosen->name, error));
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
