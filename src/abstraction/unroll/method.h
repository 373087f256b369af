/* The unrolling, as a client of the frame for methods that work cell by cell. */
#ifndef SMALTO_ABSTRACTION_UNROLL_METHOD_H
#define SMALTO_ABSTRACTION_UNROLL_METHOD_H

#include "abstraction/cellwise/client.h"

/* A cell's data is its residual tree, or an ancestor's. */
extern const cell_client unroll_client;

#endif
