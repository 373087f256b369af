/* Where along a stretch of path a tape changes too abruptly for samples to show it. This guides a
 * simulation and proves nothing. */
#ifndef SMALTO_EXPR_EVENTS_H
#define SMALTO_EXPR_EVENTS_H

#include "base/arena.h"
#include "expr/tape.h"

typedef struct {
    size_t operation; /* Below tape_length. */
    interval share;   /* Of the stretch, from 0 to 1: the part in which it may first happen. */
} tape_event;

/* Whether the tape has no operation that tape_scan could report, as with polynomials. */
bool tape_is_gentle(const tape *code);

/* A tape with the same events that is quicker to scan, and whose results mean nothing. It may be
 * `code` itself, and lasts as long as both that and `memory`. NULL if memory ran out. */
const tape *tape_for_events(arena *memory, const tape *code);

/* As tape_run_set without forks, on slots that move along the stretch as symbol 0 goes from -1 to
 * 1. It leaves in the workspace what tape_first_event reads. */
tape_outcome tape_scan(const affine **results, const tape *code, const affine *const *slots,
                       tape_workspace *space);

/* Finds, in the latest scan, an operation that may switch (a comparison, min, max, abs, sign, floor
 * or mod), or a smooth one that may sweep through a whole feature, such as the bump of exp(-x^2).
 * It passes over those marked in `ignored`, which has tape_length entries. */
bool tape_first_event(tape_event *event, const tape *code, const bool *ignored,
                      const tape_workspace *space);

#endif
