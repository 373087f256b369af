/* SIGINT, SIGTERM, SIGUSR1 and SIGHUP as a request to stop with the results so far. */
#ifndef SMALTO_CLI_INTERRUPT_H
#define SMALTO_CLI_INTERRUPT_H

#include <stdbool.h>

/* From now on a signal is only noted. Another, a second or more later, ends the program. */
void interrupt_catch(void);

/* A cancel callback, which needs no context. Any thread may ask. */
bool interrupt_received(void *context);

#endif
