/* Stepping through text that may not be UTF-8, such as a path, and showing it safely. */
#ifndef SMALTO_BASE_UTF8_H
#define SMALTO_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Reads the character at the start of the NUL-terminated `text` and returns its length in bytes,
 * which is 1 for the NUL. Returns 0 if the bytes there are not UTF-8. */
size_t utf8_decode(uint32_t *code, const char *text);

/* Whether a character steers the display instead of showing: a control code, a line separator or a
 * change of writing direction. */
bool utf8_is_control(uint32_t code);

/* Writes text for a terminal, with control characters and bytes that are not UTF-8 as escapes such
 * as \x1b. */
void utf8_write_plain(FILE *stream, const char *text);

#endif
