/* The terms of the inputs' forms. */
#ifndef SMALTO_POLICY_KERNEL_TERMS_H
#define SMALTO_POLICY_KERNEL_TERMS_H

#include "policy/kernel/vector.h"

TARGET static void take_terms(network_sweep *sweep, const affine *const *inputs)
{
    const size_t input_count = sweep->graph->input_count;
    double *const radii = sweep->form_error;
    term_bits shared = {0};
    for (size_t i = 0; i < input_count; i++) {
        radii[i] = 0.0;
    }
    for (size_t k = 0; k < sweep->symbol_count; k += AFFINE_BLOCK) {
        term_bits used = {0};
        for (size_t i = 0; i < input_count; i++) {
            term_block terms = {0};
            if (k < inputs[i]->count) {
                terms = *(const term_block *)(inputs[i]->term + k);
            }
            *(term_block *)(sweep->terms + i * sweep->symbol_stride + k) = terms;
            const term_block sizes = (term_block)((term_bits)terms & (UINT64_MAX >> 1));
            const term_bits present = (term_bits)(sizes > 0.0);
            shared |= used & present;
            used |= present;
            radii[i] += (sizes[0] + sizes[2]) + (sizes[1] + sizes[3]);
        }
    }
    sweep->correlated = (shared[0] | shared[1] | shared[2] | shared[3]) != 0;
}

TARGET static double combine_terms(affine *out, const network_sweep *sweep)
{
    const size_t input_count = sweep->graph->input_count;
    term_block sizes = {0};
    out->count = sweep->symbol_count;
    for (size_t k = 0; k < sweep->symbol_count; k += AFFINE_BLOCK) {
        term_block sum = {0};
        for (size_t i = 0; i < input_count; i++) {
            sum += sweep->factor[i] *
                   *(const term_block *)(sweep->terms + i * sweep->symbol_stride + k);
        }
        *(term_block *)(out->term + k) = sum;
        sizes += (term_block)((term_bits)sum & (UINT64_MAX >> 1));
    }
    return (sizes[0] + sizes[2]) + (sizes[1] + sizes[3]);
}

#endif
