/* The loop over the terms of affine forms. Every processor gives the same bits. */
#ifndef SMALTO_NUMERIC_TERMS_H
#define SMALTO_NUMERIC_TERMS_H

#include "numeric/affine.h"

#if defined(__x86_64__) && !defined(SMALTO_PORTABLE)
#define TERMS_HAVE_AVX2 1
#else
#define TERMS_HAVE_AVX2 0
#endif

/* `count` terms, padded with zeros to whole blocks, each to be multiplied by `factor`. */
typedef struct {
    double factor;
    const double *term;
    size_t count;
} term_list;

/* Rounded sums of magnitudes: of the results, and of the products that were added to get them. */
typedef struct {
    double radius, parts;
} term_sums;

static inline term_list terms_of(double factor, const affine *a)
{
    return (term_list){factor, a->term, a->count};
}

static inline term_list terms_none(void)
{
    return (term_list){0.0, NULL, 0};
}

/* Lifts a rounded sum of `count` magnitudes, with a few more roundings, above the exact one. */
static inline double terms_inflation(size_t count)
{
    return 1.0 + (double)(int64_t)(count + 16) * ROUNDING_UNIT;
}

/* As terms_add, for a.count >= b.count, on a processor with AVX2. */
term_sums terms_add_avx2(double *out, const term_list *a, const term_list *b);

/* As terms_add, for a.count >= b.count. */
__attribute__((always_inline)) static inline term_sums terms_add_portable(double *out, term_list a,
                                                                          term_list b)
{
    pair radius[2] = {{0.0, 0.0}, {0.0, 0.0}}, parts[2] = {{0.0, 0.0}, {0.0, 0.0}};
    for (size_t i = 0; i < a.count; i += AFFINE_BLOCK) {
        pair low = a.factor * pair_load(a.term + i), high = a.factor * pair_load(a.term + i + 2);
        parts[0] += pair_abs(low);
        parts[1] += pair_abs(high);
        if (i < b.count) {
            const pair more_low = b.factor * pair_load(b.term + i);
            const pair more_high = b.factor * pair_load(b.term + i + 2);
            parts[0] += pair_abs(more_low);
            parts[1] += pair_abs(more_high);
            low += more_low;
            high += more_high;
        }
        radius[0] += pair_abs(low);
        radius[1] += pair_abs(high);
        if (out != NULL) {
            pair_store(out + i, low);
            pair_store(out + i + 2, high);
        }
    }
    const pair all_radius = radius[0] + radius[1], all_parts = parts[0] + parts[1];
    return (term_sums){all_radius[0] + all_radius[1], all_parts[0] + all_parts[1]};
}

/* Adds the lists into `out`, which may be the terms of either, or NULL to get the sums alone. The
 * rounding errors total at most ROUNDING_UNIT * (radius + parts), once inflated, plus underflow. */
__attribute__((always_inline)) static inline term_sums terms_add(double *out, term_list a,
                                                                 term_list b)
{
    const term_list longer = a.count >= b.count ? a : b, shorter = a.count >= b.count ? b : a;
#if TERMS_HAVE_AVX2
    if (longer.count > (size_t)4 * AFFINE_BLOCK && __builtin_cpu_supports("avx2")) {
        const term_list lists[2] = {longer, shorter};
        return terms_add_avx2(out, &lists[0], &lists[1]);
    }
#endif
    return terms_add_portable(out, longer, shorter);
}

#endif
