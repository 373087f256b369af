#include "system/flow/integrator.h"

void integrator_spread_phase(integrator *self, interval when)
{
    const interval range = integrator_phase(self, when);
    affine_symbol(self->phase, range, self->symbols);
    if (self->phase->count != 0) {
        /* Rounding may have moved the ends, and the symbol must mean the same time as elsewhere. */
        self->phase->error = 16.0 * ROUNDING_UNIT * range.hi;
    }
}

definedness integrator_evaluate_box(integrator *self, double length)
{
    for (size_t i = 0; i < self->plant->count; i++) {
        affine_constant(self->spare[i], self->arcs[i].box);
    }
    affine_constant(self->phase, integrator_phase(self, (interval){0.0, length}));
    return series_evaluate(&self->box, (const affine *const *)self->spare, self->phase);
}

double integrator_size(const integrator *self)
{
    double size = 0.0;
    for (size_t i = 0; i < self->plant->count; i++) {
        size = greater(size, interval_magnitude(self->state[i]->range));
    }
    return size;
}

double integrator_width(const integrator *self)
{
    double width = 0.0;
    for (size_t i = 0; i < self->plant->count; i++) {
        width = greater(width, self->state[i]->range.hi - self->state[i]->range.lo);
    }
    return width;
}
