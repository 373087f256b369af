/* The kernels for processors with AVX-512. */
#include "policy/network/kernel.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define KERNELS kernels_avx512
#define KERNELS_NAME "AVX-512"
#define TARGET __attribute__((target("avx512f,avx512dq,avx512vl,popcnt")))
#define LANES 8
#define TILE_VECTORS 4
#include "policy/kernel/vector.h"

static bool available(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

INLINE vector multiply_add(vector a, vector b, vector c)
{
    return _mm512_fmadd_pd(a, b, c);
}

INLINE vector larger(vector a, vector b)
{
    return _mm512_max_pd(a, b);
}

INLINE vector smaller(vector a, vector b)
{
    return _mm512_min_pd(a, b);
}

INLINE vector square_root(vector a)
{
    return _mm512_sqrt_pd(a);
}

INLINE double lane_sum(vector a)
{
    return _mm512_reduce_add_pd(a);
}

INLINE double lane_largest(vector a)
{
    return _mm512_reduce_max_pd(a);
}

INLINE size_t list_block(uint32_t *list, const double *values, size_t first)
{
    const __mmask8 kept = _mm512_cmp_pd_mask(load(values + first), splat(0.0), _CMP_NEQ_UQ);
    const __m256i indices =
        _mm256_add_epi32(_mm256_set1_epi32((int)first), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    _mm256_storeu_si256((__m256i *)list, _mm256_maskz_compress_epi32(kept, indices));
    return (size_t)__builtin_popcount(kept);
}

#include "policy/kernel/table.h"
#endif
