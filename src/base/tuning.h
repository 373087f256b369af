/* The numbers that trade time against tightness, from the table in tuning.def. No proof rests on
 * one: the bounds hold at any value in its range, which tests/steering tries at random. */
#ifndef SMALTO_BASE_TUNING_H
#define SMALTO_BASE_TUNING_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the rows are grouped by subject. */
typedef struct {
#define TUNE(type, name, value, least, most, meaning) type name;
#include "base/tuning.def"
#undef TUNE
} tuning_numbers;

extern const tuning_numbers *const tuning;

#endif
