/* The kernels with the vector and tile sizes of AVX-512, in portable C, so that every machine tests
 * the loops of those sizes. */
#include "policy/wide_kernels.h"

#define KERNELS kernels_wide
#define KERNELS_NAME "eight portable lanes"
#define TARGET
#define LANES 8
#define TILE_VECTORS 4
#define ROLLED
#include "policy/kernel/plain.h"
