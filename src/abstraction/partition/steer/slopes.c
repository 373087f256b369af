#include "abstraction/partition/steer/slopes.h"

#include "base/array.h"
#include "base/tuning.h"

void slopes_restart(slope_table *self, const interval *box)
{
    const model *loop = self->space->loop;
    self->symbols = self->count = self->landings = 0;
    for (size_t i = 0, axis = 0; i < loop->variable_count; i++) {
        const variable_kind kind = loop->variables[i].kind;
        const bool spreads = kind != VARIABLE_EXACT && box[i].lo < box[i].hi;
        if (kind == VARIABLE_REAL) {
            self->symbol_of[axis++] = spreads ? self->symbols : SIZE_MAX;
        }
        self->symbols += spreads;
    }
}

static float rough(double x)
{
    return (float)greater(lesser(x, 1e30), -1e30);
}

/* Unless `parts` is 0, only one part of the line along `symbol` counts. */
static uint16_t add(slope_table *self, const affine *form, bool sliced, size_t symbol, double parts)
{
    const size_t axes = self->space->axes;
    const size_t size = slope_size(self->space);
    if (form == NULL || self->count == NO_SLOPE ||
        !ARRAY_RESERVE(self->rows, self->capacity, (self->count + 1) * size)) {
        return NO_SLOPE;
    }
    float *slope = self->rows + self->count * size;
    for (size_t i = 0; i < axes; i++) {
        slope[i] = rough(affine_term(form, self->symbol_of[i]));
    }
    const bool on_line = parts > 0.0 && isfinite(form->error) && affine_term(form, symbol) != 0.0;
    double noise = 0.0;
    for (size_t i = self->symbols; i < form->count; i++) {
        const double term = fabs(form->term[i]);
        noise += on_line && i == symbol ? tuning->partition_line_weight * term / parts : term;
    }
    const double half_range = 0.5 * form->range.hi - 0.5 * form->range.lo;
    const double error = on_line ? form->error : lesser(form->error, half_range);
    slope[axes] = sliced ? rough(noise) : 0.0F;
    slope[axes + 1] = rough(sliced ? error : error + noise);
    return (uint16_t)self->count++;
}

uint16_t slopes_add(slope_table *self, const affine *form, bool sliced)
{
    return add(self, form, sliced, 0, 0.0);
}

uint16_t slopes_add_guard(slope_table *self, const fork_branch *branch, bool sliced)
{
    const affine *sharpest = NULL;
    double least = 1.0;
    for (size_t i = 0; i < branch->guard_count; i++) {
        const interval range = branch->guards[i]->range;
        const double kept = range.hi / (range.hi - range.lo);
        if (range.lo <= 0.0 && (sharpest == NULL || kept < least)) {
            sharpest = branch->guards[i];
            least = kept;
        }
    }
    return slopes_add(self, sharpest, sliced);
}

static bool slopes_are_alike(const slope_table *self, size_t first, size_t second)
{
    const size_t size = slope_size(self->space);
    const float *a = self->rows + first * size;
    const float *b = self->rows + second * size;
    for (size_t i = 0; i < self->space->axes; i++, a += size, b += size) {
        float total = 0.0F;
        float difference = 0.0F;
        for (size_t j = 0; j < size; j++) {
            total += fabsf(a[j]);
            difference += fabsf(a[j] - b[j]);
        }
        if (difference > (float)tuning->partition_slopes_alike * total) {
            return false;
        }
    }
    return true;
}

/* Landings that differ only by a slice of noise or an action mostly share their slopes. */
uint16_t slopes_add_landing(slope_table *self, const affine *const *state, bool sliced,
                            size_t symbol, double parts)
{
    const size_t first = self->count;
    for (size_t i = 0; i < self->space->axes; i++) {
        if (add(self, state[self->space->variables[i]], sliced, symbol, parts) == NO_SLOPE) {
            self->count = first;
            return NO_SLOPE;
        }
    }
    for (size_t i = 0; i < RECENT_LANDINGS && i < self->landings; i++) {
        if (slopes_are_alike(self, first, self->recent[i])) {
            self->count = first;
            return self->recent[i];
        }
    }
    self->recent[self->landings++ % RECENT_LANDINGS] = (uint16_t)first;
    return (uint16_t)first;
}
