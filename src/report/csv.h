/* Tables for spreadsheets and scripts. Write errors show on the stream. */
#ifndef SMALTO_REPORT_CSV_H
#define SMALTO_REPORT_CSV_H

#include <stdio.h>

#include "abstraction/cells.h"
#include "base/error.h"

/* Writes `text` followed by `suffix` as one field. It is quoted if need be, and gets a leading
 * apostrophe if a spreadsheet would take it for a formula. */
void csv_write_text(FILE *stream, const char *text, const char *suffix);

/* The first line of a table of boxes: NAME_lo and NAME_hi for each side, and then `rest`. */
void csv_write_heading(FILE *stream, const model *loop, size_t sides, const char *rest);

/* Each end, in digits that read back exactly, and a comma. */
void csv_write_intervals(FILE *stream, const interval *ends, size_t count);

/* cells.csv. If it is `numbered`, a last column `state` counts the cells from 0. */
smalto_status csv_write_cells(FILE *stream, const model *loop, const cell_map *map, bool numbered,
                              smalto_error *error);

/* invariant.csv. */
void csv_write_invariant(FILE *stream, const model *loop, const cell_map *set);

#endif
