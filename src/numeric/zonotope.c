#include "numeric/zonotope.h"

#include "numeric/generators.h"
#include "numeric/line.h"

/* Gives the form terms, all zeros beyond those it has, for `symbols` symbols. */
static void extend(affine *form, size_t symbols)
{
    const size_t have = affine_padded(form->count), need = affine_padded(symbols);
    if (need > have) {
        memset(form->term + have, 0, (need - have) * sizeof(double));
    }
    form->count = symbols;
}

size_t zonotope_promote(affine *const *forms, size_t count, size_t symbols)
{
    for (size_t i = 0; i < count; i++) {
        affine *form = forms[i];
        if (form->error > 0.0 && isfinite(form->error)) {
            extend(form, symbols + 1);
            form->term[symbols++] = form->error;
            form->error = 0.0;
        }
    }
    return symbols;
}

/* Adds to the error a rounded sum of `count` magnitudes. */
static void add_error(affine *form, double sum, size_t count)
{
    form->error = add_up(form->error, sum * terms_inflation(count));
    if (!(form->error < INFINITY)) {
        affine_constant(form, form->range);
    }
}

/* Removes the terms of the dropped symbols and renumbers the rest. Returns the rounded sum of the
 * magnitudes removed. With no `dropped`, all symbols from `kept` on go. */
static double compact(affine *form, size_t kept, const bool *dropped)
{
    if (form->count <= kept) {
        return 0.0;
    }
    double removed = 0.0;
    size_t count = kept;
    for (size_t symbol = kept; symbol < form->count; symbol++) {
        if (dropped == NULL || dropped[symbol - kept]) {
            removed += fabs(form->term[symbol]);
        } else {
            form->term[count++] = form->term[symbol];
        }
    }
    memset(form->term + count, 0, (affine_padded(count) - count) * sizeof(double));
    form->count = count;
    return removed;
}

/* Replaces the dropped generators by a box. Its sides become symbols from `left` on. */
static size_t drop_into_box(affine *const *forms, size_t count, size_t symbols, size_t kept,
                            const bool *dropped, size_t left)
{
    for (size_t i = 0; i < count; i++) {
        const double removed = compact(forms[i], kept, dropped);
        if (removed > 0.0) {
            add_error(forms[i], removed, symbols);
            left = zonotope_promote(&forms[i], 1, left);
        }
    }
    return left;
}

/* Replaces one form's share of the dropped generators by its share, `side`, of the turned box. The
 * coordinates are only approximate, so what they miss goes into the error. */
static void drop_into_turned_box(affine *form, size_t kept, const generator_plan *plan,
                                 const double *side, size_t total)
{
    if (form->count <= kept) {
        return;
    }
    double missed = 0.0;
    for (size_t g = 0; g < total; g++) {
        if (plan->dropped[g]) {
            double rest = affine_term(form, kept + g);
            for (size_t k = 0; k < plan->rank; k++) {
                rest -= side[k] * plan->coordinate[k][g];
            }
            missed += fabs(rest);
        }
    }
    double size = compact(form, kept, plan->dropped);
    const size_t first = kept + plan->survivors;
    extend(form, first + plan->rank);
    for (size_t k = 0; k < plan->rank; k++) {
        form->term[first + k] = side[k] * plan->extent[k];
        size += fabs(form->term[first + k]);
    }
    const double rounded = (double)(plan->rank + 3) * ROUNDING_UNIT * size + AFFINE_UNDERFLOW;
    add_error(form, missed + rounded, total + plan->rank);
}

size_t zonotope_reduce(affine *const *forms, size_t count, size_t symbols, size_t kept,
                       size_t limit, zonotope_means means)
{
    if (symbols <= limit) {
        return symbols;
    }
    const arena_mark mark = arena_here(means.scratch);
    generator_plan plan;
    size_t left;
    if (!generators_plan(&plan, forms, count, kept, symbols - kept, limit - kept, means)) {
        left = drop_into_box(forms, count, symbols, kept, NULL, kept);
    } else if (plan.rank == 0) {
        left = drop_into_box(forms, count, symbols, kept, plan.dropped, kept + plan.survivors);
    } else {
        for (size_t i = 0; i < count; i++) {
            if (!zonotope_must_stop(means, count * (symbols - kept))) {
                drop_into_turned_box(forms[i], kept, &plan, plan.side + i * count, symbols - kept);
            } else if (forms[i]->count > kept) {
                add_error(forms[i], compact(forms[i], kept, plan.dropped), symbols);
            }
        }
        left = kept + plan.survivors + plan.rank;
    }
    arena_rewind(means.scratch, mark);
    return left;
}
