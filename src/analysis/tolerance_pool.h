/* Handing the values of a tolerance curve to whichever process is free. */
#ifndef SMALTO_ANALYSIS_TOLERANCE_POOL_H
#define SMALTO_ANALYSIS_TOLERANCE_POOL_H

#include "analysis/tolerance_probe.h"

/* Pursues the aims at every value, here and on the workers of the options' pool. */
smalto_status tolerance_pool_sweep(prober *probes, const aim *aims, size_t aim_count,
                                   allowance given, smalto_error *error);

#endif
