/* The inside of a refinement, shared by the files that run it and read it. */
#ifndef SMALTO_ABSTRACTION_REFINEMENT_H
#define SMALTO_ABSTRACTION_REFINEMENT_H

#include "abstraction/contest.h"
#include "abstraction/refine.h"
#include "abstraction/witness.h"

struct refinement {
    const model *loop;
    analysis_options options; /* The caller's, but with `stop` as the stop token. */
    const stop_token *outer;  /* The caller's stop token. */
    stop_token stop;          /* The caller's, brought forward by the time that reading takes. */
    contestant players[2];
    size_t player_count;
    witness *search;
    stop_reason stopped;
};

const contestant *refinement_leader(const refinement *self);

/* Narrows the totals of some cells by all else that is known. */
void refinement_tighten(cell_tally *tally, const refinement *self);

#endif
