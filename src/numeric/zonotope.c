#include "numeric/zonotope.h"

#include "numeric/line.h"
#include "numeric/steer/generators.h"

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

/* A reduction that has been found to fit. */
typedef struct {
    order_reduction choice;
    size_t total, survivors; /* Generators before it, and those that it keeps. */
    double *extent;          /* For each side, at least the sum of its coordinates' magnitudes. */
} turned_box;

/* Replaces one form's share of the dropped generators by its share, `side`, of the turned box. The
 * coordinates are only approximate, so what they miss goes into the error. */
static void drop_into_turned_box(affine *form, size_t kept, const turned_box *box,
                                 const double *side)
{
    const order_reduction *choice = &box->choice;
    const size_t total = box->total;
    if (form->count <= kept) {
        return;
    }
    double missed = 0.0;
    for (size_t g = 0; g < total; g++) {
        if (choice->dropped[g]) {
            double rest = affine_term(form, kept + g);
            for (size_t k = 0; k < choice->rank; k++) {
                rest -= side[k] * choice->coordinate[k][g];
            }
            missed += fabs(rest);
        }
    }
    double size = compact(form, kept, choice->dropped);
    const size_t first = kept + box->survivors;
    extend(form, first + choice->rank);
    for (size_t k = 0; k < choice->rank; k++) {
        form->term[first + k] = side[k] * box->extent[k];
        size += fabs(form->term[first + k]);
    }
    const double rounded = (double)(choice->rank + 3) * ROUNDING_UNIT * size + AFFINE_UNDERFLOW;
    add_error(form, missed + rounded, total + choice->rank);
}

static void measure_extents(turned_box *box)
{
    for (size_t k = 0; k < box->choice.rank; k++) {
        double sum = 0.0;
        for (size_t g = 0; g < box->total; g++) {
            sum += box->choice.dropped[g] ? fabs(box->choice.coordinate[k][g]) : 0.0;
        }
        box->extent[k] = sum * terms_inflation(box->total);
    }
}

/* Whether the survivors and the sides of the box fit the room. */
static bool fits(turned_box *box, affine *const *forms, size_t count, size_t kept, size_t room)
{
    for (size_t g = 0; g < box->total; g++) {
        box->survivors += !box->choice.dropped[g];
    }
    size_t sides = box->choice.rank;
    for (size_t i = 0; i < count && box->choice.rank == 0; i++) {
        sides += forms[i]->count > kept;
    }
    return sides <= count && box->survivors + sides <= room;
}

size_t zonotope_reduce(affine *const *forms, size_t count, size_t symbols, size_t kept,
                       size_t limit, zonotope_means means)
{
    if (symbols <= limit) {
        return symbols;
    }
    const arena_mark mark = arena_here(means.scratch);
    turned_box box = {.total = symbols - kept,
                      .extent = arena_array(means.scratch, count + 1, sizeof(double))};
    size_t left;
    if (box.extent == NULL ||
        !generators_choose(&box.choice, (const affine *const *)forms, count, kept, box.total,
                           limit - kept, means) ||
        !fits(&box, forms, count, kept, limit - kept)) {
        left = drop_into_box(forms, count, symbols, kept, NULL, kept);
    } else if (box.choice.rank == 0) {
        left = drop_into_box(forms, count, symbols, kept, box.choice.dropped, kept + box.survivors);
    } else {
        measure_extents(&box);
        for (size_t i = 0; i < count; i++) {
            if (!zonotope_must_stop(means, count * box.total)) {
                drop_into_turned_box(forms[i], kept, &box, box.choice.side + i * count);
            } else if (forms[i]->count > kept) {
                add_error(forms[i], compact(forms[i], kept, box.choice.dropped), symbols);
            }
        }
        left = kept + box.survivors + box.choice.rank;
    }
    arena_rewind(means.scratch, mark);
    return left;
}
