#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/decimal.h"

enum {
    QUICK_DIGITS = 19,     /* As many as always fit 64 bits. */
    DECIDING_DIGITS = 800, /* No point half-way between two doubles has more. */
    FAR_EXPONENT = 5000    /* Overflows or underflows whatever the digits. */
};

static const char *read_digits(uint64_t *digits, const char *at)
{
    uint64_t sum = *digits;
    for (; is_digit(*at); at++) {
        sum = sum * 10 + (uint64_t)(*at - '0');
    }
    *digits = sum;
    return at;
}

static const char *read_exponent(int64_t *exponent, const char *start)
{
    if (*start != 'e' && *start != 'E') {
        return start;
    }
    const char *at = start + 1 + (start[1] == '-' || start[1] == '+');
    if (!is_digit(*at)) {
        return start;
    }
    int64_t size = 0;
    for (; is_digit(*at); at++) {
        size = size < INT64_MAX / 100 ? size * 10 + (*at - '0') : size;
    }
    *exponent += start[1] == '-' ? -size : size;
    return at;
}

static int limit_exponent(int64_t exponent)
{
    if (exponent < -FAR_EXPONENT) {
        return -FAR_EXPONENT;
    }
    return exponent > FAR_EXPONENT ? FAR_EXPONENT : (int)exponent;
}

/* The digits from `at` to `end`, ignoring the point, times 10^exponent. */
static double convert_long(bool *exact, const char *at, const char *end, int64_t exponent)
{
    char text[DECIDING_DIGITS + NUMBER_TEXT_SIZE];
    size_t count = 0;
    bool more = false;
    for (; at < end; at++) {
        if (*at == '.' || (*at == '0' && count == 0)) {
            continue;
        }
        if (count < DECIDING_DIGITS) {
            text[count++] = *at;
        } else {
            more |= *at != '0';
            exponent++;
        }
    }
    if (more) {
        text[count++] = '1';
        exponent--;
    }
    for (; count > 0 && text[count - 1] == '0'; count--) {
        exponent++;
    }
    if (count <= QUICK_DIGITS) {
        decimal number = {0, limit_exponent(exponent)};
        text[count] = '\0';
        read_digits(&number.digits, text);
        return decimal_to_double(exact, number);
    }
    if (exact != NULL) {
        *exact = false;
    }
    /* Without a decimal point, strtod reads the same in every locale. */
    snprintf(text + count, sizeof text - count, "e%d", limit_exponent(exponent));
    return strtod(text, NULL);
}

size_t number_parse(double *value, bool *exact, const char *text)
{
    const char *start = text + (*text == '-' || *text == '+');
    uint64_t digits = 0;
    const char *end = read_digits(&digits, start);
    int64_t count = end - start;
    int64_t exponent = 0;
    if (*end == '.') {
        const char *fraction = end + 1;
        end = read_digits(&digits, fraction);
        exponent = fraction - end;
        count -= exponent;
    }
    if (count == 0) {
        return 0;
    }
    const char *after = read_exponent(&exponent, end);
    for (const char *at = start; count > QUICK_DIGITS && (*at == '0' || *at == '.'); at++) {
        count -= *at == '0';
    }
    const double size = count <= QUICK_DIGITS
                            ? decimal_to_double(exact, (decimal){digits, limit_exponent(exponent)})
                            : convert_long(exact, start, end, exponent);
    *value = *text == '-' ? -size : size;
    return (size_t)(after - text);
}

/* Copies a number's digits, without zeros at either end, and returns how many there are. Past
 * DECIDING_DIGITS, one digit stands for the rest. */
static size_t significant_digits(char digits[DECIDING_DIGITS + 2], const char *text)
{
    size_t count = 0;
    size_t kept = 0;
    for (const char *at = text + (*text == '-' || *text == '+'); *at != '\0' && (*at | 0x20) != 'e';
         at++) {
        if (!is_digit(*at) || (*at == '0' && (count == 0 || count >= DECIDING_DIGITS))) {
            continue;
        }
        count -= count > DECIDING_DIGITS;
        digits[count++] = *at;
        kept = *at != '0' ? count : kept;
    }
    digits[kept] = '\0';
    return kept;
}

int number_side(const char *text, double nearest)
{
    char written[DECIDING_DIGITS + 2];
    char held[DECIDING_DIGITS + 2];
    char spelling[DECIDING_DIGITS + NUMBER_TEXT_SIZE];
    const size_t count = significant_digits(written, text);
    number_format(spelling, nearest);
    significant_digits(held, spelling);
    if (strcmp(written, held) == 0) {
        return 0;
    }
    snprintf(spelling, sizeof spelling, "%.*e", (int)count - 1, nearest);
    significant_digits(held, spelling);
    const int order = strcmp(written, held);
    if (order == 0) {
        return 0;
    }
    /* With 0.99...9 and 1, a power of ten lies between the two. */
    const bool carried = abs(written[0] - held[0]) == '9' - '1';
    return ((order > 0) != carried) == (*text != '-') ? 1 : -1;
}

/* Writes the digits of `whole` so that they stop at `end`, and returns where they start. */
static char *write_backwards(char *end, uint64_t whole)
{
    for (; whole >= 100; whole /= 100) {
        const unsigned pair = (unsigned)(whole % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    for (; whole > 0; whole /= 10) {
        *--end = (char)('0' + whole % 10);
    }
    return end;
}

static char *append(char *at, const char *text, int count)
{
    memcpy(at, text, (size_t)count);
    return at + count;
}

static size_t lay_out(char *text, bool negative, decimal number)
{
    static const char zeros[] = "0000000000000000";
    for (; number.digits % 10 == 0; number.digits /= 10) {
        number.exponent++;
    }
    char buffer[NUMBER_TEXT_SIZE];
    char *const end = buffer + sizeof buffer;
    const char *digits = write_backwards(end, number.digits);
    const int count = (int)(end - digits);
    const int point = count + number.exponent;
    char *at = append(text, "-", negative);
    if (point < -3 || point > 16) {
        *at++ = digits[0];
        at = append(append(at, ".", count > 1), digits + 1, count - 1);
        at = append(at, "e-", point < 0 ? 2 : 1);
        const char *power = write_backwards(end, (uint64_t)abs(point - 1));
        at = append(at, power, (int)(end - power));
    } else if (point <= 0) {
        at = append(append(append(at, "0.", 2), zeros, -point), digits, count);
    } else if (point < count) {
        at = append(append(append(at, digits, point), ".", 1), digits + point, count - point);
    } else {
        at = append(append(at, digits, count), zeros, point - count);
    }
    *at = '\0';
    return (size_t)(at - text);
}

/* Writes a value that has no digits to choose, and returns its length: 0 for any other value. */
static size_t write_special(char *text, double value)
{
    if (value != 0 && isfinite(value)) {
        return 0;
    }
    const char *name = value == 0 ? "0" : isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
    return (size_t)(stpcpy(text, name) - text);
}

size_t number_format(char text[NUMBER_TEXT_SIZE], double value)
{
    const size_t length = write_special(text, value);
    return length > 0 ? length : lay_out(text, value < 0, decimal_shortest(fabs(value)));
}

static const char *format_rounded(char *text, double value, int digits, bool up)
{
    if (write_special(text, value) == 0) {
        const int count = digits < 1 ? 1 : digits > 17 ? 17 : digits;
        lay_out(text, value < 0, decimal_round(fabs(value), count, up == (value > 0)));
    }
    return text;
}

const char *number_format_down(char text[NUMBER_TEXT_SIZE], double value, int digits)
{
    return format_rounded(text, value, digits, false);
}

const char *number_format_up(char text[NUMBER_TEXT_SIZE], double value, int digits)
{
    return format_rounded(text, value, digits, true);
}
