/* Talking to the user. Control characters in what these print are shown as escapes, so that a
 * name from a file can neither steer the terminal nor forge a line. For the main thread only. */
#ifndef SMALTO_CLI_TERMINAL_H
#define SMALTO_CLI_TERMINAL_H

#include <stdbool.h>

/* Whether to leave out progress and warnings. */
void terminal_set_quiet(bool quiet);

/* printf for results. Only the line ends at the very start and end of `format` are written as such.
 */
void terminal_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each writes one line on standard error, after the program's name. */
void terminal_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
void terminal_error(const char *message);

/* Replaces the live line, at most ten times a second, if standard error is a terminal. */
void terminal_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Removes the live line. The functions above do so themselves; call it before other output. */
void terminal_clear_progress(void);

#endif
