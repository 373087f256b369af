/* Holding a method's `bound` against the reference. */
#ifndef SMALTO_TESTS_RANDOM_SYSTEMS_ANY_BOX_H
#define SMALTO_TESTS_RANDOM_SYSTEMS_ANY_BOX_H

#include "random_systems/trial.h"

/* Refines the seed's system in short rounds, and after each asks for the bounds at a start with
 * some steps left. Returns how many of the answers could have been wrong. */
size_t any_box_check(const method *way, uint64_t seed);

#endif
