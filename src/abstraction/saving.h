/* Intervals and marks in a saved run; see docs/resume.md. */
#ifndef SMALTO_ABSTRACTION_SAVING_H
#define SMALTO_ABSTRACTION_SAVING_H

#include "base/record.h"
#include "numeric/interval.h"

/* The two have one layout, but for the faults' memory in a partition's modes. */
typedef enum {
    SAVED_UNTRUSTED = 1, /* Its bounds may be wrong, so only its cells are kept. */
    SAVED_LATEST = 2
} saved_format;

enum {
    SAVING_MOST_DETAIL = 24 /* Neither method goes beyond it. */
};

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

/* The same, but [0, 1] from a run that is not trusted, whatever that holds. */
static inline interval saving_get_proved(packet *record, saved_format format)
{
    if (format == SAVED_UNTRUSTED) {
        (void)packet_view(record, 2 * sizeof(double));
        return (interval){0.0, 1.0};
    }
    return saving_get_bounds(record);
}

/* What a cell holds besides its bounds. All of it shares one count. */
typedef struct {
    unsigned detail; /* Below 128. */
    unsigned notes;  /* The method's STEP_NOTE bits. Only those below 256 are saved. */
    unsigned part;   /* An invariant_part. */
} saved_marks;

static inline void saving_put_marks(record_writer *writer, saved_marks marks)
{
    record_put_count(writer, marks.detail | (marks.notes & 0xffU) << 7U | marks.part << 15U);
}

static inline saved_marks saving_get_marks(packet *record, saved_format format)
{
    const unsigned all = (unsigned)record_get_count(record, (3U << 15U) - 1);
    const saved_marks marks = {all & 0x7FU, all >> 7U & 0xFFU, all >> 15U};
    record->broken = record->broken || marks.detail > SAVING_MOST_DETAIL;
    if (record->broken) {
        return (saved_marks){0};
    }
    return format == SAVED_UNTRUSTED ? (saved_marks){.detail = marks.detail} : marks;
}

#endif
