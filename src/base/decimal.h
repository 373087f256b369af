/* Exact conversion between doubles and decimals of up to 19 digits, in integer arithmetic. */
#ifndef SMALTO_BASE_DECIMAL_H
#define SMALTO_BASE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

/* The number digits * 10^exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* The nearest double, or infinity. Unless it is NULL, *exact says whether the two are equal. */
double decimal_to_double(bool *exact, decimal number);

/* The shortest decimal that reads back as the positive, finite `value`; of several, the nearest. */
decimal decimal_shortest(double value);

/* The positive, finite `value` rounded down or up to `digits` digits, from 1 to 17. */
decimal decimal_round(double value, int digits, bool up);

#endif
