/* The sweep for processors with AVX-512. */
#include "markov/solver/sweep.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512vl,avx512dq,bmi2")))
#define KERNEL static inline __attribute__((always_inline)) TARGET
#define WIDTH 8

typedef __m512d lanes;
typedef __m512i lane_bits;

#define LANE_NUMBERS ((lane_bits){0, 1, 2, 3, 4, 5, 6, 7})
#define lanes_all _mm512_set1_pd
#define lanes_store _mm512_storeu_pd
#define lanes_fma _mm512_fmadd_pd
#define lanes_max _mm512_max_pd
#define lanes_min _mm512_min_pd
#define lanes_sum _mm512_reduce_add_pd
#define lanes_least _mm512_reduce_min_pd

KERNEL __mmask8 first_lanes(uint32_t count)
{
    return (__mmask8)((1U << count) - 1);
}

KERNEL lanes lanes_load(const double *from, uint32_t count)
{
    return _mm512_maskz_loadu_pd(first_lanes(count), from);
}

KERNEL lanes lanes_if_greater(lanes a, lanes b, lanes then, lanes otherwise)
{
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), otherwise, then);
}

KERNEL uint32_t lanes_greater(lanes a, lanes b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ);
}

KERNEL lanes lanes_pick(uint32_t bits, lanes then, lanes otherwise)
{
    return _mm512_mask_blend_pd((__mmask8)bits, otherwise, then);
}

#include "markov/solver/sweep_kernel.h"

TARGET bool sweep_avx512(const sweep_task *task, size_t first, size_t end, double *scratch)
{
    return sweep_states(task, first, end, scratch);
}
#endif
