/* Reading the command line. */
#ifndef SMALTO_CLI_ARGUMENTS_H
#define SMALTO_CLI_ARGUMENTS_H

#include "cli/command.h"

/* Each list of words below ends with NULL. */

/* Whether `flag` is among the words, before any "--". */
bool arguments_mention(char *const *words, const char *flag);

/* Finds the command of that name, or says which was probably meant. */
smalto_status arguments_command(const command **chosen, const char *name, smalto_error *error);

/* Fills in the operand and the options of a zeroed `call` from the words after the command. */
smalto_status arguments_read(invocation *call, const command *chosen, char *const *words,
                             smalto_error *error);

#endif
