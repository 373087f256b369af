/* Defines KERNELS, one processor's table of kernels. */
#ifndef SMALTO_POLICY_KERNEL_TABLE_H
#define SMALTO_POLICY_KERNEL_TABLE_H

#include "policy/kernel/activations.h"
#include "policy/kernel/products.h"
#include "policy/kernel/steps.h"

const network_kernels KERNELS = {
    .name = KERNELS_NAME,
    .available = available,
    .multiply = multiply,
    .multiply_magnitudes = multiply_magnitudes,
    .list_nonzero = list_nonzero,
    .tally = tally,
    .apply_relu = apply_relu,
    .apply_tanh = apply_tanh,
    .charge = charge,
    .enclose = enclose,
    .relax = relax,
    .apply_lines = apply_lines,
    .sum_intervals = sum_intervals,
    .substitute_lines = substitute_lines,
};

#endif
