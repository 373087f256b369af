/* Fewer, larger cells that still hold sound bounds. */
#ifndef SMALTO_REPORT_COARSEN_H
#define SMALTO_REPORT_COARSEN_H

#include "abstraction/cells.h"
#include "base/error.h"

/* Tiles the initial box with at most `most` cells, at least 1, each with the hull of the bounds of
 * the `fine` cells that it overlaps. Detail is kept where verdicts and bounds change. Free the
 * result with cell_map_free. */
smalto_status coarsen_cells(cell_map *coarse, const model *loop, const cell_map *fine, size_t most,
                            smalto_error *error);

#endif
