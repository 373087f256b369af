/* The kernels for any processor. */
#include <math.h>

#include "policy/network/kernel.h"

#define KERNELS kernels_portable
#define KERNELS_NAME "portable"
#define TARGET
#define LANES 2
#define TILE_VECTORS 2
#include "policy/kernel/vector.h"

static bool available(void)
{
    return true;
}

INLINE vector multiply_add(vector a, vector b, vector c)
{
    return a * b + c;
}

INLINE vector larger(vector a, vector b)
{
    return choose(a > b, a, b);
}

INLINE vector smaller(vector a, vector b)
{
    return choose(a < b, a, b);
}

INLINE vector square_root(vector a)
{
    return (vector){sqrt(a[0]), sqrt(a[1])};
}

INLINE double lane_sum(vector a)
{
    return a[0] + a[1];
}

INLINE double lane_largest(vector a)
{
    return greater(a[0], a[1]);
}

INLINE size_t list_block(uint32_t *list, const double *values, size_t first)
{
    return list_block_by_value(list, values, first);
}

#include "policy/kernel/table.h"
