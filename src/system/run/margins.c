/* Noticing that a run came so near a border or a tie that rounding may have decided its way. */
#include "expr/margins.h"

#include <math.h>

#include "system/run/runner.h"

double run_slack(const model *loop, double value)
{
    return (loop->ode != NULL ? 1e-7 : 1e-10) * (fabs(value) + 1e-3);
}

void run_check_margins(runner *self, run_suspect suspect)
{
    self->suspect = suspect;
    self->marginal = false;
}

bool run_was_marginal(const runner *self)
{
    return self->marginal;
}

bool run_tape_was_marginal(runner *self, const tape *code)
{
    const model *loop = self->loop;
    for (size_t i = 0; i < loop->slots.count; i++) {
        /* Counters, flags, labels and most actions' controls are whole, and exact. */
        const bool real = i < loop->state_count && loop->variables[i].kind == VARIABLE_REAL;
        const double value = self->slots[i];
        self->slack[i] = real || value != floor(value) ? run_slack(loop, value) : 0.0;
    }
    return tape_was_marginal(code, self->slack, self->tapes);
}

void run_note_tie(runner *self, size_t best)
{
    const double top = self->scores[best];
    for (size_t i = 0; self->suspect != SUSPECT_NOTHING && i < self->loop->action_count; i++) {
        self->marginal |= i != best && top - self->scores[i] <= run_slack(self->loop, top);
    }
}
