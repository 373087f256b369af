/* Which method deserves the next round. Only work and bounds decide, never the clock. */
#ifndef SMALTO_ABSTRACTION_CONTEST_H
#define SMALTO_ABSTRACTION_CONTEST_H

#include "abstraction/method.h"

enum {
    CONTEST_HISTORY = 16
};

/* One method's abstraction, and its record since the aim or the rates last changed. */
typedef struct {
    const method *way;
    void *abstraction;
    method_state state;
    round_end end; /* Anything but ROUND_DONE takes it out of the contest. */
    /* How far it was from the aim after so much work, newest first. */
    struct {
        double work, distance, gap;
    } history[CONTEST_HISTORY];
    size_t rounds;
} contestant;

/* What the aim asks for, and what is known beside any one method's cells. */
typedef struct {
    const model *loop;
    aim target;
    double precision, worst_lower;
    uint64_t left; /* The work that remains; 0 if unknown. */
} contest_goal;

/* Reads the abstraction's state, and adds it to the record. */
void contest_record(contestant *player, const contest_goal *goal);

/* The one whose bounds are now nearest to the aim. */
size_t contest_leader(const contestant *players, size_t count, const contest_goal *goal);

/* The one to refine next; `count` if none should be. */
size_t contest_next(const contestant *players, size_t count, const contest_goal *goal);

#endif
