/* The sweep for any processor, and the choice among the kernels. */
#include "markov/solver/sweep.h"

#include <string.h>

#include "numeric/rounding.h"

#define KERNEL static inline __attribute__((always_inline))
#define WIDTH 2

typedef double lanes __attribute__((vector_size(WIDTH * sizeof(double))));
typedef int64_t lane_bits __attribute__((vector_size(WIDTH * sizeof(double))));

#define LANE_NUMBERS ((lane_bits){0, 1})

KERNEL lanes lanes_all(double x)
{
    return (lanes){x, x};
}

KERNEL lanes lanes_load(const double *from, uint32_t count)
{
    return (lanes){from[0], count > 1 ? from[1] : 0.0};
}

KERNEL void lanes_store(double *to, lanes a)
{
    memcpy(to, &a, sizeof a);
}

KERNEL lanes lanes_fma(lanes a, lanes b, lanes c)
{
    return a * b + c;
}

KERNEL lanes lanes_if_greater(lanes a, lanes b, lanes then, lanes otherwise)
{
    const lane_bits mask = (lane_bits)(a > b);
    return (lanes)((mask & (lane_bits)then) | (~mask & (lane_bits)otherwise));
}

KERNEL lanes lanes_max(lanes a, lanes b)
{
    return lanes_if_greater(a, b, a, b);
}

KERNEL lanes lanes_min(lanes a, lanes b)
{
    return lanes_if_greater(a, b, b, a);
}

KERNEL uint32_t lanes_greater(lanes a, lanes b)
{
    return (uint32_t)(a[0] > b[0]) | (uint32_t)(a[1] > b[1]) << 1;
}

KERNEL lanes lanes_pick(uint32_t bits, lanes then, lanes otherwise)
{
    const lane_bits mask = {-(int64_t)(bits & 1), -(int64_t)(bits >> 1 & 1)};
    return (lanes)((mask & (lane_bits)then) | (~mask & (lane_bits)otherwise));
}

KERNEL double lanes_sum(lanes a)
{
    return a[0] + a[1];
}

KERNEL double lanes_least(lanes a)
{
    return lesser(a[0], a[1]);
}

#include "markov/solver/sweep_kernel.h"

bool sweep_portable(const sweep_task *task, size_t first, size_t end, double *scratch)
{
    return sweep_states(task, first, end, scratch);
}

size_t sweep_kernels(sweep_kernel kernels[SWEEP_MOST_KERNELS])
{
    size_t count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("bmi2")) {
        kernels[count++] = sweep_avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        kernels[count++] = sweep_avx2;
    }
#endif
    kernels[count++] = sweep_portable;
    return count;
}

double sweep_error(const mdp *model)
{
    /* Each sum has at most n + 8 roundings, and terms whose magnitudes total at most the mass + 1.
     * No path through a kernel adds up more than five such errors: the most are on the general
     * search, which errs in its slope, in its tolerance for ties and in its outward step. */
    const double relative = MDP_BOUND_ERROR + ((double)model->longest_row + 8.0) * ROUNDING_UNIT;
    return 6.0 * relative * (model->largest_mass + 1.0);
}
