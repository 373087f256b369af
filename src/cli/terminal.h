/* Talking to the user on standard error. Control characters are shown as escapes, so that a name
 * from a file can neither steer the terminal nor forge a line. For the main thread only. */
#ifndef SMALTO_CLI_TERMINAL_H
#define SMALTO_CLI_TERMINAL_H

#include <stdbool.h>

/* Whether to leave out progress and warnings. */
void terminal_set_quiet(bool quiet);

/* Each writes one line, after the program's name. */
void terminal_warn(const char *message);
void terminal_error(const char *message);

/* Replaces the live line, at most ten times a second, if there is a terminal. */
void terminal_progress(const char *text);

/* Removes the live line. The functions above do so themselves; call it before other output. */
void terminal_clear_progress(void);

#endif
