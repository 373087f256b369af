/* The smaller and the larger of two counts. */
#ifndef SMALTO_BASE_COUNT_H
#define SMALTO_BASE_COUNT_H

#include <stdint.h>

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
