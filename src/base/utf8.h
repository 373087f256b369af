/* Reading and writing UTF-8. */
#ifndef SMALTO_BASE_UTF8_H
#define SMALTO_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Reads the character at the start of the NUL-terminated `text` and returns its length in bytes,
 * which is 1 for the NUL. Returns 0 if the bytes there are not UTF-8. */
size_t utf8_decode(uint32_t *code, const char *text);

/* Writes a character as 1 to 4 bytes, without a NUL, and returns how many. */
size_t utf8_encode(char *text, uint32_t code);

/* Whether a character steers the display instead of showing: a control code, a line separator or a
 * change of writing direction. */
bool utf8_is_control(uint32_t code);

/* Writes text for a terminal, with control characters and bytes that are not UTF-8 as escapes such
 * as \x1b. */
void utf8_write_plain(FILE *stream, const char *text);

#endif
