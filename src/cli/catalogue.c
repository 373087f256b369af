#include "cli/catalogue.h"

/* mk/cli.mk writes command_list.h, with a COMMAND(NAME) for each src/cli/command_NAME.c. */
#define COMMAND(name) extern const command name##_command;
#include "command_list.h"
#undef COMMAND

static const command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "command_list.h"
#undef COMMAND
    NULL};

const command *catalogue_command(size_t place)
{
    for (size_t i = 0; commands[i] != NULL; i++) {
        size_t earlier = 0;
        for (size_t j = 0; commands[j] != NULL; j++) {
            const int lead = commands[i]->rank - commands[j]->rank;
            earlier += lead > 0 || (lead == 0 && j < i);
        }
        if (earlier == place) {
            return commands[i];
        }
    }
    return NULL;
}

const option *catalogue_option(const command *chosen, size_t place)
{
    if (place < chosen->option_count) {
        return &chosen->options[place];
    }
    const unsigned taken = chosen->common | TAKES(COMMON_JSON) | TAKES(COMMON_QUIET);
    size_t next = chosen->option_count;
    for (unsigned i = 0; i < COMMON_COUNT; i++) {
        if ((taken & TAKES(i)) != 0 && next++ == place) {
            return &common_options[i];
        }
    }
    return NULL;
}
