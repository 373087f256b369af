/* Numbers as text, the same in every locale. */
#ifndef SMALTO_BASE_NUMBER_H
#define SMALTO_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

enum {
    NUMBER_TEXT_SIZE = 32
};

/* Reads a signed decimal number such as -1.5e-3 at the start of `text`, rounded to nearest, and
 * returns its length: 0 if there is none. Overflow gives an infinity. Hexadecimal, "inf" and "nan"
 * are not numbers. Unless it is NULL, *exact is true only if no rounding took place. */
size_t number_parse(double *value, bool *exact, const char *text);

/* Compares the number that is all of `text` with `nearest`, the finite double that it reads as. The
 * result is 0 if it is a way to write that double: the shortest, or one rounded correctly to any
 * number of digits. Otherwise it is -1 if the number is below the double, and 1 if above. */
int number_side(const char *text, double nearest);

/* Writes the shortest decimal that reads back as the finite `value`, and returns its length. */
size_t number_format(char text[NUMBER_TEXT_SIZE], double value);

/* For people: `digits` significant digits, rounded down or up so that a bound stays one. Both
 * return `text`. */
const char *number_format_down(char text[NUMBER_TEXT_SIZE], double value, int digits);
const char *number_format_up(char text[NUMBER_TEXT_SIZE], double value, int digits);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

#endif
