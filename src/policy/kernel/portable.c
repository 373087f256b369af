/* The kernels for any processor. */
#include "policy/network/kernel.h"

#define KERNELS kernels_portable
#define KERNELS_NAME "portable"
#define TARGET
#define LANES 2
#define TILE_VECTORS 2
#include "policy/kernel/plain.h"
