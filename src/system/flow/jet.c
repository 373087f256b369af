#include "system/flow/jet.h"

jet jet_of(affine *form, size_t width)
{
    const double reach = interval_reach(form->range, form->centre);
    if (form->count == 0) {
        return (jet){form->centre, reach, reach, fabs(form->centre) + reach, NULL};
    }
    for (size_t i = affine_padded(form->count); i < width; i++) {
        form->term[i] = 0.0;
    }
    const double spread = add_up(affine_radius(form), form->error);
    return (jet){form->centre, form->error, lesser(spread, reach), fabs(form->centre) + spread,
                 form->term};
}

static double sum_terms_portable(double *terms, const jet_sum *sum, size_t width)
{
    pair radius[2] = {{0.0, 0.0}, {0.0, 0.0}};
    for (size_t i = 0; i < width; i += JET_BLOCK) {
        pair a = {0.0, 0.0}, b = a, c = a, d = a;
        for (size_t k = 0; k < sum->lists; k++) {
            const double *term = sum->term[k] + i;
            a += sum->factor[k] * pair_load(term);
            b += sum->factor[k] * pair_load(term + 2);
            c += sum->factor[k] * pair_load(term + 4);
            d += sum->factor[k] * pair_load(term + 6);
        }
        pair_store(terms + i, a);
        pair_store(terms + i + 2, b);
        pair_store(terms + i + 4, c);
        pair_store(terms + i + 6, d);
        radius[0] += pair_abs(a) + pair_abs(c);
        radius[1] += pair_abs(b) + pair_abs(d);
    }
    return (radius[0][0] + radius[0][1]) + (radius[1][0] + radius[1][1]);
}

#if TERMS_HAVE_AVX2

#include <immintrin.h>

/* The same operations in the same order, so the same bits. */
__attribute__((target("avx2"))) static double sum_terms_avx2(double *terms, const jet_sum *sum,
                                                             size_t width)
{
    const __m256d sign = _mm256_set1_pd(-0.0);
    __m256d radius = _mm256_setzero_pd();
    for (size_t i = 0; i < width; i += JET_BLOCK) {
        __m256d low = _mm256_setzero_pd(), high = low;
        for (size_t k = 0; k < sum->lists; k++) {
            low += sum->factor[k] * _mm256_loadu_pd(sum->term[k] + i);
            high += sum->factor[k] * _mm256_loadu_pd(sum->term[k] + i + 4);
        }
        _mm256_storeu_pd(terms + i, low);
        _mm256_storeu_pd(terms + i + 4, high);
        radius += _mm256_andnot_pd(sign, low) + _mm256_andnot_pd(sign, high);
    }
    return (radius[0] + radius[1]) + (radius[2] + radius[3]);
}

#endif

double jet_sum_terms(double *terms, const jet_sum *sum, size_t width)
{
#if TERMS_HAVE_AVX2
    if (__builtin_cpu_supports("avx2")) {
        return sum_terms_avx2(terms, sum, width);
    }
#endif
    return sum_terms_portable(terms, sum, width);
}
