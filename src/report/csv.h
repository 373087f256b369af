/* Tables for spreadsheets and scripts. Write errors show on the stream. */
#ifndef SMALTO_REPORT_CSV_H
#define SMALTO_REPORT_CSV_H

#include <stdio.h>

#include "abstraction/cells.h"
#include "base/error.h"

/* Writes `text` followed by `suffix` as one field. It is quoted if need be, and gets a leading
 * apostrophe if a spreadsheet would take it for a formula. */
void csv_write_text(FILE *stream, const char *text, const char *suffix);

/* Writes cells.csv, in digits that read back exactly. Unless it is NULL, `states` holds a number
 * for each cell, which makes a last column `state`. */
smalto_status csv_write_cells(FILE *stream, const model *loop, const cell_map *map,
                              const size_t *states, smalto_error *error);

#endif
