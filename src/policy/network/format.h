/* The floating-point types in which a runtime may evaluate a network. */
#ifndef SMALTO_POLICY_NETWORK_FORMAT_H
#define SMALTO_POLICY_NETWORK_FORMAT_H

#include <stdbool.h>

typedef struct {
    const char *name;
    double unit;    /* The largest relative error of one rounding to a normal number. */
    double tiny;    /* Only a number below this may underflow or be flushed to 0. */
    double largest; /* Nothing overflows up to here. */
} float_format;

extern const float_format FORMAT_FLOAT16, FORMAT_BFLOAT16, FORMAT_FLOAT32, FORMAT_FLOAT64;

/* The error that a runtime's tanh, exp and the like are assumed to stay within, in units. */
#define FORMAT_FUNCTION_UNITS 16.0

/* Whether every runtime keeps this number as it is. */
bool format_holds(const float_format *format, double value);

/* Whether converting from `narrow` to `format` never rounds. */
bool format_includes(const float_format *format, const float_format *narrow);

#endif
