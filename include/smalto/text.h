/* For programs that talk to people as the smalto program does. */
#ifndef SMALTO_TEXT_H
#define SMALTO_TEXT_H

#include <stdio.h>

#include "smalto/common.h"

SMALTO_BEGIN

/* The one of `names` that a misspelt word was probably meant to be; NULL if none is near. */
const char *smalto_nearest_name(const char *word, const char *const *names, size_t count);

/* Writes text as part of one line, with control characters and bytes that are not UTF-8 as escapes
 * such as \x1b. Messages, warnings and names hold users' text as it is, so show them this way. */
void smalto_write_plain(FILE *stream, const char *text);

/* Writes {"error": {"message": ...}}. False if memory ran out; write errors show on the stream. */
bool smalto_write_error(FILE *stream, const smalto_error *error);

SMALTO_END

#endif
