#ifndef SMALTO_TESTS_POLICY_WIDE_KERNELS_H
#define SMALTO_TESTS_POLICY_WIDE_KERNELS_H

#include "policy/network/kernel.h"

extern const network_kernels kernels_wide;

#endif
