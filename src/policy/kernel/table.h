/* Defines KERNELS, one processor's table of kernels. */
#ifndef SMALTO_POLICY_KERNEL_TABLE_H
#define SMALTO_POLICY_KERNEL_TABLE_H

#include "policy/kernel/activations.h"
#include "policy/kernel/backward.h"
#include "policy/kernel/forward.h"
#include "policy/kernel/products.h"
#include "policy/kernel/terms.h"

const network_kernels KERNELS = {
    .name = KERNELS_NAME,
    .available = available,
    .multiply = multiply,
    .multiply_magnitudes = multiply_magnitudes,
    .list_nonzero = list_nonzero,
    .apply_relu = apply_relu,
    .apply_tanh = apply_tanh,
    .apply_sigmoid = apply_sigmoid,
    .relax = relax,
    .take_terms = take_terms,
    .activate = activate,
    .finish_outputs = finish_outputs,
    .sum_intervals = sum_intervals,
    .substitute_lines = substitute_lines,
    .combine_terms = combine_terms,
};

#endif
