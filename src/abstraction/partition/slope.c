#include "abstraction/partition/slope.h"

#include <stdlib.h>

#include "base/array.h"

bool slopes_create(slope_table *self, const tree *space)
{
    *self = (slope_table){.space = space, .symbol_of = calloc(space->axes + 8, sizeof(size_t))};
    return self->symbol_of != NULL && ARRAY_RESERVE(self->rows, self->capacity, 64);
}

void slopes_free(slope_table *self)
{
    free(self->symbol_of);
    free(self->rows);
    *self = (slope_table){0};
}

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

uint16_t slopes_add(slope_table *self, const affine *form, bool sliced)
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
    double noise = 0.0;
    for (size_t i = self->symbols; i < form->count; i++) {
        noise += fabs(form->term[i]);
    }
    const double error = lesser(form->error, 0.5 * form->range.hi - 0.5 * form->range.lo);
    slope[axes] = sliced ? rough(noise) : 0.0F;
    slope[axes + 1] = rough(sliced ? error : error + noise);
    return (uint16_t)self->count++;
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
        if (difference > 0.05F * total) {
            return false;
        }
    }
    return true;
}

/* Landings that differ only by a slice of noise or an action mostly share their slopes. */
uint16_t slopes_add_landing(slope_table *self, const affine *const *state, bool sliced)
{
    const size_t first = self->count;
    for (size_t i = 0; i < self->space->axes; i++) {
        if (slopes_add(self, state[self->space->variables[i]], sliced) == NO_SLOPE) {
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
