#include "policy/network/kernel.h"

#include "base/array.h"

const network_kernels *kernels_at(size_t index)
{
    static const network_kernels *const all[] = {
#if defined(__x86_64__)
        &kernels_avx512,
        &kernels_avx2,
#endif
        &kernels_portable
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i]->available() && index-- == 0) {
            return all[i];
        }
    }
    return NULL;
}

static const network_kernels *chosen;

void kernels_choose(const network_kernels *kernels)
{
    chosen = kernels;
}

const network_kernels *kernels_best(void)
{
    return chosen != NULL ? chosen : kernels_at(0);
}
