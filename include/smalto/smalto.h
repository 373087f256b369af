/* Smalto: proved bounds on the probability that a learned controller fails.
 *
 * Choose options, load a model, run an analysis, and read the object that it makes. The library
 * keeps no state between calls and never prints or exits. Threads may share objects that none of
 * them is changing or freeing.
 *
 * These rules hold in every header:
 * - A function that returns a status fills in `error` on failure, unless that is NULL, and then
 *   makes no object. The exceptions are the options `out` and `trace`: see options.h.
 * - `options` may be NULL for the defaults, and need not outlive the call. A model must outlive
 *   what is made from it.
 * - Each free function accepts NULL. A function that only reads an object needs one.
 * - A const pointer that a function returns belongs to the object, and lasts as long. Where there
 *   is no such thing, as for an index beyond the last, it is NULL.
 * - An analysis that reaches a limit or is cancelled is a success, with the bounds so far.
 * - What an analysis makes has a `_text` and a `_summary`: what its command prints, without and
 *   with --json. A `_save` writes the command's files.
 * - Later releases may add values to enumerations, and members to the end of any structure but
 *   smalto_error and smalto_bounds. So only the library makes those structures. */
#ifndef SMALTO_SMALTO_H
#define SMALTO_SMALTO_H

#include "smalto/check.h"
#include "smalto/common.h"
#include "smalto/error.h"
#include "smalto/inspect.h"
#include "smalto/model.h"
#include "smalto/options.h"
#include "smalto/shield.h"
#include "smalto/simulate.h"
#include "smalto/text.h"
#include "smalto/tolerance.h"
#include "smalto/trace.h"
#include "smalto/transport.h"
#include "smalto/verify.h"
#include "smalto/version.h"

#endif
