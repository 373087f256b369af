/* What all parts of the library share. */
#ifndef SMALTO_COMMON_H
#define SMALTO_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "smalto/error.h"

/* SMALTO_BEGIN and SMALTO_END enclose what the library exports. */
#ifdef __GNUC__
#define SMALTO_VISIBILITY_PUSH _Pragma("GCC visibility push(default)")
#define SMALTO_VISIBILITY_POP _Pragma("GCC visibility pop")
#else
#define SMALTO_VISIBILITY_PUSH
#define SMALTO_VISIBILITY_POP
#endif
#ifdef __cplusplus
/* clang-format off */
#define SMALTO_BEGIN SMALTO_VISIBILITY_PUSH extern "C" {
#define SMALTO_END } SMALTO_VISIBILITY_POP
/* clang-format on */
#else
#define SMALTO_BEGIN SMALTO_VISIBILITY_PUSH
#define SMALTO_END SMALTO_VISIBILITY_POP
#endif

SMALTO_BEGIN

/* The library's SMALTO_VERSION, which may be later than that of these headers. */
const char *smalto_version(void);

/* Seconds on the monotonic clock that limits on time follow. */
double smalto_clock(void);

/* A probability lies from `lower` to `upper`, both included. */
typedef struct {
    double lower, upper;
} smalto_bounds;

/* Later releases may add values: rely on SMALTO_SAFE alone. */
typedef enum {
    SMALTO_UNDECIDED = 0,
    SMALTO_SAFE = 1,
    SMALTO_UNSAFE = 2
} smalto_verdict;

/* "undecided", "safe" or "unsafe". */
const char *smalto_verdict_name(smalto_verdict judged);

/* What is proved of all starts together. */
typedef struct {
    smalto_verdict verdict;
    smalto_bounds worst;            /* On the largest probability. */
    smalto_bounds mean;             /* On the mean over a uniform start. */
    double safe, unsafe, undecided; /* Shares of the initial box. */
} smalto_totals;

/* The size of an explicit Markov model. */
typedef struct {
    size_t states, choices, transitions;
} smalto_size;

SMALTO_END

#endif
