/* Seeded random numbers for tests, by the SplitMix64 method. */
#include "support/test.h"

uint64_t test_bits(test_random *random)
{
    random->state += 0x9E3779B97F4A7C15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
}

double test_uniform(test_random *random, double lo, double hi)
{
    const double x = lo + (hi - lo) * ((double)(test_bits(random) >> 11U) * 0x1p-53);
    return x < hi ? x : hi;
}

size_t test_below(test_random *random, size_t bound)
{
    return (size_t)(test_bits(random) % bound);
}
