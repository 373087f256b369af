/* The kernels for processors with AVX2 and FMA. */
#include "policy/network/kernel.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define KERNELS kernels_avx2
#define KERNELS_NAME "AVX2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 4
#define TILE_VECTORS 2
#include "policy/kernel/vector.h"

static bool available(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

INLINE vector multiply_add(vector a, vector b, vector c)
{
    return _mm256_fmadd_pd(a, b, c);
}

INLINE vector larger(vector a, vector b)
{
    return _mm256_max_pd(a, b);
}

INLINE vector smaller(vector a, vector b)
{
    return _mm256_min_pd(a, b);
}

INLINE vector square_root(vector a)
{
    return _mm256_sqrt_pd(a);
}

INLINE double lane_sum(vector a)
{
    return (a[0] + a[2]) + (a[1] + a[3]);
}

INLINE double lane_largest(vector a)
{
    return greater(greater(a[0], a[2]), greater(a[1], a[3]));
}

INLINE size_t list_block(uint32_t *list, const double *values, size_t first)
{
    return list_block_by_value(list, values, first);
}

#include "policy/kernel/table.h"
#endif
