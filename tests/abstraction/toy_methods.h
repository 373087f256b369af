/* Methods that know the answer, and give it away as slowly as a test asks. They take only the model
 * of toy_model, whose every start fails with probability p. */
#ifndef SMALTO_TESTS_ABSTRACTION_TOY_METHODS_H
#define SMALTO_TESTS_ABSTRACTION_TOY_METHODS_H

#include "abstraction/methods.h"

enum {
    TOY_COUNT = 4,
    TOY_CELLS = 8
};

typedef struct {
    method row; /* With every optional member but `graph` and `invariant`; a test may clear them. */

    /* How it behaves. */
    double power;         /* Its gap falls as this power of its work; 0 for no progress. */
    uint64_t silent_work; /* Its bounds are [0, 1] until then. */
    uint64_t postpones;   /* It always says that they will move after this much more. */
    unsigned blind_cells; /* Bits of the cells that stay at [0, 1]. */
    bool announces;       /* It says what its `silent_work` is. */
    bool upper_only;
    bool asks_peers;       /* It keeps what they say, even when it is rebound. */
    double bytes_per_work; /* It ends with ROUND_MEMORY rather than pass its budget. */
    uint64_t last_work;    /* If not 0, each round from then on ends at once with `last_end`. */
    round_end last_end;

    /* What has become of it. */
    size_t created, live, rebound, restored;
    uint64_t work; /* Of its latest abstraction... */
    size_t bytes;  /* ...and the memory of that. */
    interval told; /* What its peers have said of its last cell. */
} toy_method;

extern toy_method toys[TOY_COUNT];

/* Resets the toys, named "toy0" and so on, and gives a table of the first `count`. */
method_table toy_table(size_t count);

/* `setting` is "p=0.1", say. The threshold is 0.5. */
model *toy_model(const char *setting);

#endif
