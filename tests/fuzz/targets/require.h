/* What a fuzz target insists on. libFuzzer keeps the input that breaks it. */
#ifndef SMALTO_TESTS_FUZZ_TARGETS_REQUIRE_H
#define SMALTO_TESTS_FUZZ_TARGETS_REQUIRE_H

#include <stdbool.h>
#include <stdlib.h>

static inline void require(bool condition)
{
    if (!condition) {
        abort();
    }
}

#endif
