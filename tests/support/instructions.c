#include "support/instructions.h"

#include <string.h>

#include "base/array.h"
#include "policy/network/kernel.h"

#if defined(__x86_64__)
/* What __builtin_cpu_supports reads. GCC and Clang share its layout as part of their ABI. */
extern struct {
    unsigned vendor, type, subtype, features;
} processor __asm__("__cpu_model");
#endif

enum {
    FEATURE_AVX2 = 1U << 10U,
    FEATURE_AVX512F = 1U << 15U
};

instructions_outcome instructions_choose(const char *name)
{
    static const struct {
        const char *name;
        unsigned hidden;
    } sets[] = {
        {"AVX-512", 0}, {"AVX2", FEATURE_AVX512F}, {"portable", FEATURE_AVX512F | FEATURE_AVX2}};
    size_t wanted = 0;
    while (strcmp(sets[wanted].name, name) != 0) {
        if (++wanted == COUNT_OF(sets)) {
            return INSTRUCTIONS_ERROR;
        }
    }
#if defined(__x86_64__)
    processor.features &= ~sets[wanted].hidden;
#endif
    for (size_t k = 0; kernels_at(k) != NULL; k++) {
        if (strcmp(kernels_at(k)->name, name) == 0) {
            return k == 0 ? INSTRUCTIONS_CHOSEN : INSTRUCTIONS_ERROR;
        }
    }
    return INSTRUCTIONS_LACKING;
}
