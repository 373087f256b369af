#include "numeric/zonotopes.h"

#include <stdlib.h>

void open_zonotope(zonotope *self)
{
    *self = (zonotope){.scratch = {0}};
    for (size_t i = 0; i < FORMS; i++) {
        self->form[i] = oracle_new_form();
    }
}

void close_zonotope(zonotope *self)
{
    for (size_t i = 0; i < FORMS; i++) {
        free(self->form[i]);
    }
    arena_free(&self->scratch);
}

void fill_zonotope(zonotope *self, uint64_t seed, size_t symbols, double spread, const double *unit)
{
    test_random random = {seed};
    for (size_t i = 0; i < FORMS; i++) {
        test_random common = {seed + 1000};
        affine *form = self->form[i];
        *form = (affine){.range = interval_whole(), .count = symbols};
        if (test_below(&random, 5) == 0) {
            form->count = test_below(&random, symbols);
        }
        for (size_t g = 0; g < affine_padded(form->count); g++) {
            const double term =
                test_uniform(&common, -1, 1) + spread * test_uniform(&random, -1, 1);
            form->term[g] = g < form->count ? unit[i] * term : 0.0;
        }
    }
}

long double zonotope_support(const zonotope *self, const double *direction, size_t kept)
{
    long double reach = 0.0;
    for (size_t g = 0; g < ORACLE_SYMBOLS; g++) {
        long double along = 0.0;
        for (size_t i = 0; i < FORMS; i++) {
            along +=
                g < self->form[i]->count ? (long double)direction[i] * self->form[i]->term[g] : 0;
        }
        reach += g < kept ? along : fabsl(along);
    }
    for (size_t i = 0; i < FORMS; i++) {
        reach += (long double)fabs(direction[i]) * self->form[i]->error;
    }
    return reach;
}
