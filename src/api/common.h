/* The options that several commands and the library share, and what they ask for. */
#ifndef SMALTO_API_COMMON_H
#define SMALTO_API_COMMON_H

#include "analysis/export.h"
#include "api/option.h"
#include "system/load.h"

typedef enum {
    COMMON_HORIZON,
    COMMON_THRESHOLD,
    COMMON_SET,
    COMMON_INITIAL,
    COMMON_NETWORK,
    COMMON_NETWORK_DIR,
    COMMON_SHIELD,
    COMMON_METHOD,
    COMMON_AIM,
    COMMON_PRECISION,
    COMMON_WORK,
    COMMON_TIME,
    COMMON_MEMORY,
    COMMON_MAX_CELLS,
    COMMON_THREADS,
    COMMON_FORMAT,
    COMMON_FLAT,
    COMMON_MAX_TRANSITIONS,
    COMMON_OUT,
    COMMON_REQUIRE_SAFE,
    COMMON_JSON,
    COMMON_QUIET,
    COMMON_COUNT
} common_option;

extern const option common_options[COMMON_COUNT];

/* Sets of common options: `TAKES_MODEL | TAKES(COMMON_OUT)`. */
#define TAKES(common) (1U << (common))
#define TAKES_MODEL                                                                                \
    (TAKES(COMMON_HORIZON) | TAKES(COMMON_THRESHOLD) | TAKES(COMMON_SET) | TAKES(COMMON_INITIAL) | \
     TAKES(COMMON_NETWORK) | TAKES(COMMON_NETWORK_DIR) | TAKES(COMMON_SHIELD))
#define TAKES_REFINEMENT                                                                           \
    (TAKES(COMMON_METHOD) | TAKES(COMMON_AIM) | TAKES(COMMON_PRECISION) | TAKES(COMMON_WORK) |     \
     TAKES(COMMON_TIME) | TAKES(COMMON_MEMORY) | TAKES(COMMON_MAX_CELLS) | TAKES(COMMON_THREADS))
#define TAKES_EXPORT (TAKES(COMMON_FORMAT) | TAKES(COMMON_FLAT) | TAKES(COMMON_MAX_TRANSITIONS))

/* Both borrow from `given`. The second leaves the stop token and the progress callback to the
 * caller. */
model_overrides common_overrides(const option_value given[COMMON_COUNT]);
analysis_options common_verify_options(const option_value given[COMMON_COUNT]);

export_options common_export_options(const option_value given[COMMON_COUNT]);

#endif
