/* Text for a terminal, in which a name from a file can neither steer it nor forge a line. */
#ifndef SMALTO_REPORT_PLAIN_H
#define SMALTO_REPORT_PLAIN_H

#include <stdio.h>

/* fprintf that shows control characters as escapes. Only the line ends at the very start and end of
 * `format` are written as such. */
void plain_print(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
