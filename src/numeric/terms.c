#include "numeric/terms.h"

#if TERMS_HAVE_AVX2

#include <immintrin.h>

__attribute__((target("avx2"))) static inline __m256d magnitudes(__m256d x)
{
    return _mm256_andnot_pd(_mm256_set1_pd(-0.0), x);
}

__attribute__((target("avx2"))) static inline double total(__m256d x)
{
    return (x[0] + x[2]) + (x[1] + x[3]);
}

__attribute__((target("avx2"))) term_sums terms_add_avx2(double *out, const term_list *a,
                                                         const term_list *b)
{
    const term_list longer = *a, shorter = *b;
    __m256d radius = _mm256_setzero_pd(), parts = radius;
    for (size_t i = 0; i < longer.count; i += AFFINE_BLOCK) {
        __m256d sum = longer.factor * _mm256_loadu_pd(longer.term + i);
        parts += magnitudes(sum);
        if (i < shorter.count) {
            const __m256d more = shorter.factor * _mm256_loadu_pd(shorter.term + i);
            parts += magnitudes(more);
            sum += more;
        }
        radius += magnitudes(sum);
        if (out != NULL) {
            _mm256_storeu_pd(out + i, sum);
        }
    }
    return (term_sums){total(radius), total(parts)};
}

#endif
