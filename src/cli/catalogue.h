/* The commands, and the options that each takes. */
#ifndef SMALTO_CLI_CATALOGUE_H
#define SMALTO_CLI_CATALOGUE_H

#include "cli/command.h"

/* The command at this place in the order of rank; NULL after the last. */
const command *catalogue_command(size_t place);

/* A command's option at this place, its own before the common ones; NULL after the last. */
const option *catalogue_option(const command *chosen, size_t place);

#endif
