/* Everything that describes the commands. It comes from their table and that of the options,
 * and goes to stdout. */
#ifndef SMALTO_CLI_HELP_H
#define SMALTO_CLI_HELP_H

#include "cli/command.h"

extern const char help_introduction[];

typedef struct {
    exit_status status;
    const char *meaning; /* NULL ends the list. */
} status_meaning;

extern const status_meaning help_statuses[];

enum {
    HELP_TEXT_SIZE = 1024
};

/* What follows "smalto" in the command's usage line. Returns `text`. */
const char *help_usage(char text[HELP_TEXT_SIZE], const command *chosen);

void help_print_program(void);
void help_print_command(const command *chosen);

/* The man page, in roff. */
void help_print_manual(void);

/* The completion script for "bash", "zsh" or "fish". */
smalto_status help_print_completion(const char *shell, smalto_error *error);

#endif
