/* Leaving absolute paths out of what is made to be sent on. Of each, "…/" and the last part stay.
 */
#ifndef SMALTO_REPORT_REDACT_H
#define SMALTO_REPORT_REDACT_H

#include <stdio.h>

#include "report/text.h"

/* A relative path stays as it is. */
phrase redact_path(const char *path);

/* Copies words that may mention paths. */
void redact_prose(FILE *stream, const char *text);

/* Copies JSON, which may have comments. Expressions and the names in a network stay as they are. */
void redact_json(FILE *stream, const char *text);

#endif
