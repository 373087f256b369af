/* The sweep for processors with AVX2 and FMA. */
#include "markov/solver/sweep.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define KERNEL static inline __attribute__((always_inline)) TARGET
#define WIDTH 4

typedef __m256d lanes;
typedef __m256i lane_bits;

#define LANE_NUMBERS ((lane_bits){0, 1, 2, 3})
#define lanes_all _mm256_set1_pd
#define lanes_store _mm256_storeu_pd
#define lanes_fma _mm256_fmadd_pd
#define lanes_max _mm256_max_pd
#define lanes_min _mm256_min_pd

KERNEL __m256i first_lanes(uint32_t count)
{
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
}

KERNEL lanes lanes_load(const double *from, uint32_t count)
{
    return count == WIDTH ? _mm256_loadu_pd(from) : _mm256_maskload_pd(from, first_lanes(count));
}

KERNEL lanes lanes_if_greater(lanes a, lanes b, lanes then, lanes otherwise)
{
    return _mm256_blendv_pd(otherwise, then, _mm256_cmp_pd(a, b, _CMP_GT_OQ));
}

KERNEL uint32_t lanes_greater(lanes a, lanes b)
{
    return (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_GT_OQ));
}

KERNEL lanes lanes_pick(uint32_t bits, lanes then, lanes otherwise)
{
    const lane_bits signs = _mm256_sllv_epi64(_mm256_set1_epi64x(bits), 63 - LANE_NUMBERS);
    return _mm256_blendv_pd(otherwise, then, (lanes)signs);
}

KERNEL double lanes_sum(lanes a)
{
    const __m128d half = _mm256_castpd256_pd128(a) + _mm256_extractf128_pd(a, 1);
    return half[0] + half[1];
}

KERNEL double lanes_least(lanes a)
{
    const __m128d half = _mm_min_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_min_pd(half, _mm_unpackhi_pd(half, half))[0];
}

#include "markov/solver/sweep_kernel.h"

TARGET bool sweep_avx2(const sweep_task *task, size_t first, size_t end, double *scratch)
{
    return sweep_states(task, first, end, scratch);
}
#endif
