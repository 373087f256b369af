/* The inside of a refinement, shared by the files that run it and read it. */
#ifndef SMALTO_ABSTRACTION_REFINEMENT_H
#define SMALTO_ABSTRACTION_REFINEMENT_H

#include "abstraction/contest.h"
#include "abstraction/refine.h"
#include "abstraction/witness.h"

struct refinement {
    const model *loop;
    refine_options options;
    method_settings settings; /* The options', but with `limit` as the stop token. */
    stop_token limit;         /* The caller's, brought forward by the time that reading takes. */
    contestant players[2];
    size_t player_count;
    witness *search;
    stop_reason stopped;
};

const contestant *refinement_leader(const refinement *self);

/* Narrows the totals of some cells by all else that is known. */
void refinement_tighten(cell_tally *tally, const refinement *self);

#endif
