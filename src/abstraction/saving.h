/* Intervals in a saved run; see docs/resume.md. */
#ifndef SMALTO_ABSTRACTION_SAVING_H
#define SMALTO_ABSTRACTION_SAVING_H

#include "base/record.h"
#include "numeric/interval.h"

static inline void saving_put_interval(record_writer *writer, interval x)
{
    record_put_number(writer, x.lo);
    record_put_number(writer, x.hi);
}

static inline interval saving_get_interval(packet *record)
{
    const double lo = record_get_number(record);
    return (interval){lo, record_get_number(record)};
}

/* Bounds on a probability. Anything else breaks the record, and gives [0, 1]. */
static inline interval saving_get_bounds(packet *record)
{
    const interval bounds = saving_get_interval(record);
    record->broken = record->broken || bounds.lo < 0.0 || bounds.lo > bounds.hi || bounds.hi > 1.0;
    return record->broken ? (interval){0.0, 1.0} : bounds;
}

#endif
