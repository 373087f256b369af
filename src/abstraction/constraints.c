#include "abstraction/constraints.h"

#include "abstraction/steer/simplex.h"
#include "base/tuning.h"

void constraints_start(constraints *region, size_t symbols)
{
    region->symbols = symbols < CONSTRAINT_SYMBOLS ? symbols : CONSTRAINT_SYMBOLS;
    region->count = 0;
    for (size_t i = 0; i < region->symbols; i++) {
        region->box[i] = (interval){-1.0, 1.0};
    }
}

static double signed_row(double *row, size_t symbols, const affine *form, double sign)
{
    double slack = form->error;
    for (size_t i = symbols; i < form->count; i++) {
        slack += fabs(form->term[i]);
    }
    slack *= 1.0 + (double)(form->count + 2) * (2.0 * ROUNDING_UNIT);
    for (size_t i = 0; i < symbols; i++) {
        row[1 + i] = i < form->count ? sign * form->term[i] : 0.0;
    }
    row[0] = add_up(sign * form->centre, slack);
    return slack;
}

double constraints_row(double *row, const constraints *region, const affine *form)
{
    return signed_row(row, region->symbols, form, 1.0);
}

/* The row's range on the box, widened for `roundings` roundings of numbers that add up to at most
 * `size` plus its own. An end is NaN or infinite after an overflow. */
static inline interval range_on_box(const constraints *region, const double *row, double size,
                                    size_t roundings)
{
    interval range = interval_point(row[0]);
    size += fabs(row[0]);
    for (size_t i = 0; i < region->symbols; i++) {
        const double a = row[1 + i] * region->box[i].lo;
        const double b = row[1 + i] * region->box[i].hi;
        range.lo += lesser(a, b);
        range.hi += greater(a, b);
        size += fabs(row[1 + i]);
    }
    const double error =
        size * (double)(roundings + region->symbols + 4) * (2.0 * ROUNDING_UNIT) + 0x1p-960;
    return (interval){range.lo - error, range.hi + error};
}

/* At least the row's largest value on the region. The region's rows are at least 0 there, so adding
 * any positive multiples of them only raises the row, and the sum is bounded on the whole box. */
static double maximise(constraints *region, const double *row, double enough)
{
    row_multiples proposed;
    region->work += simplex_propose(&proposed, region, row, enough);
    const size_t symbols = region->symbols;
    double sum[1 + CONSTRAINT_SYMBOLS] = {0.0};
    double size = 0.0;
    for (size_t k = 0; k <= symbols; k++) {
        sum[k] = row[k];
        size += fabs(row[k]);
    }
    for (size_t j = 0; j < proposed.count && j < symbols; j++) {
        const double multiplier = proposed.multiplier[j];
        if (proposed.row[j] < region->count && multiplier > 0.0) {
            const double *added = region->rows[proposed.row[j]];
            for (size_t k = 0; k <= symbols; k++) {
                sum[k] += multiplier * added[k];
                size += fabs(multiplier * added[k]);
            }
        }
    }
    const double most = range_on_box(region, sum, size, symbols + 1).hi;
    return isnan(most) ? INFINITY : most;
}

/* Stores the row scaled by a power of two, so that the search can compare rows. */
static void keep_row(constraints *region, const double *row, double width)
{
    const uint64_t exponent = (double_bits(width) >> 52U) & 0x7FFU;
    if (region->count == CONSTRAINT_ROWS || exponent < 523 || exponent > 1523) {
        return;
    }
    const double scale = double_from_bits((2046 - exponent) << 52U);
    double *kept = region->rows[region->count++];
    for (size_t k = 0; k <= region->symbols; k++) {
        kept[k] = row[k] * scale;
    }
    /* Scaling is exact unless a term underflows. */
    kept[0] = add_up(kept[0], 0x1p-960);
}

/* The row's effect, as far as the box shows it. */
static row_effect effect_on_box(double *width, constraints *region, const double *row)
{
    region->work += tuning->simplex_row_work;
    const interval range = range_on_box(region, row, 0.0, 0);
    *width = range.hi - range.lo;
    return range.hi < 0.0 ? ROW_EXCLUDES : range.lo < 0.0 ? ROW_CUTS : ROW_HOLDS;
}

static row_effect effect_on_region(double *width, constraints *region, const double *row)
{
    const row_effect effect = effect_on_box(width, region, row);
    const bool excludes =
        effect == ROW_CUTS && region->count > 0 && maximise(region, row, 0.0) < 0.0;
    return excludes ? ROW_EXCLUDES : effect;
}

row_effect constraints_add(constraints *region, const double *row)
{
    double width = 0.0;
    const row_effect effect = effect_on_region(&width, region, row);
    if (effect == ROW_CUTS) {
        keep_row(region, row, width);
    }
    return effect;
}

row_effect constraints_assume(constraints *region, const double *row)
{
    double width = 0.0;
    const row_effect effect = effect_on_box(&width, region, row);
    if (effect == ROW_CUTS) {
        keep_row(region, row, width);
    }
    return effect;
}

bool constraints_admit(constraints *region, const double *row)
{
    return effect_on_region(&(double){0.0}, region, row) != ROW_EXCLUDES;
}

bool constraints_add_guards(constraints *region, const affine *const *guards, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double row[1 + CONSTRAINT_SYMBOLS];
        constraints_row(row, region, guards[i]);
        if (constraints_add(region, row) == ROW_EXCLUDES) {
            return false;
        }
    }
    return true;
}

interval constraints_range(constraints *region, const affine *form)
{
    if (region->count == 0 || form->count == 0) {
        return form->range;
    }
    double row[1 + CONSTRAINT_SYMBOLS];
    signed_row(row, region->symbols, form, 1.0);
    const double most = maximise(region, row, -INFINITY);
    signed_row(row, region->symbols, form, -1.0);
    const double least = -maximise(region, row, -INFINITY);
    return interval_meet(form->range, (interval){least, most});
}
