/* Smalto's checks on itself. A broken invariant is recorded and the computation goes on, since the
 * library never aborts; whoever is about to publish a result asks first.
 *
 * There is one record for the process, so that no thread needs a way to its caller. A breach
 * therefore also fails the calls that other threads have under way. */
#ifndef SMALTO_BASE_INVARIANT_H
#define SMALTO_BASE_INVARIANT_H

#include <stdbool.h>

#include "base/error.h"
#include "base/packet.h"

/* Records a breach unless the condition holds, and has the condition's truth as its value. */
#define INVARIANT(condition)                                                                       \
    (__builtin_expect((condition), 1) ||                                                           \
     (invariant_breach("%s does not hold at %s:%d", #condition, __FILE__, __LINE__), false))

/* Checks that cost too much for a release stand under `if (INVARIANTS_THOROUGH)`. */
#ifdef SMALTO_THOROUGH
#define INVARIANTS_THOROUGH true
#else
#define INVARIANTS_THOROUGH false
#endif

/* Records a contradiction. The text completes "Smalto contradicted itself: ". */
void invariant_breach(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* Records a breach unless this thread rounds to nearest and keeps subnormal numbers. Each thread
 * calls it as it enters a parallel region: a host program may have left a worker in any state. */
void invariant_check_rounding(void);

/* Starts a command or a public function on this thread: earlier breaches no longer concern it. It
 * fails if the thread's rounding is wrong. */
smalto_status invariant_begin(smalto_error *error);

/* Fails if there has been a breach since then: with SMALTO_ERR_INPUT for a thread's rounding, and
 * otherwise with SMALTO_ERR_INTERNAL. `error` may be NULL. */
smalto_status invariant_status(smalto_error *error);

/* Takes that status to another process, where it counts as a breach too. */
void invariant_pack(packet *message);
void invariant_unpack(packet *message);

#endif
