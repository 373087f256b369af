/* The results of `smalto shield`, for programs and for people. Write errors show on the stream. */
#ifndef SMALTO_REPORT_SHIELD_H
#define SMALTO_REPORT_SHIELD_H

#include "analysis/shield.h"
#include "base/json.h"
#include "report/figure.h"
#include "report/text.h"
#include "report/view.h"

#define SHIELD_FILE "shield.json"
#define SHIELD_C_FILE "shield.c"

cJSON *shield_json(const shield_result *result);
void shield_write_text(FILE *stream, const shield_result *result);

/* avoidable.csv. */
void shield_write_csv(FILE *stream, const shield_result *result);

/* The shield as a C function that needs no header and no library. */
void shield_write_c(FILE *stream, const shield *table, const model *loop);

/* Adds all the files of --out to the group. */
smalto_status shield_save(output *group, const shield_result *result, const view_request *request,
                          smalto_error *error);

/* Adds avoidable.png and avoidable.svg to the group, and writes the picture into the page. */
smalto_status shield_save_map(output *group, FILE *page, const shield_result *result,
                              const map_view *view, smalto_error *error);

/* The parts that the text and the page share. */

phrase shield_sentence(const shield_result *result);

/* What the shield reads and touches. The result has one. */
phrase shield_description(const shield_result *result);

/* What to make of the shielded loop's bounds, and how to tighten them; it may be empty. */
phrase shield_advice(const shield_result *result);

/* The bits for summary_note. */
unsigned shield_notes(const shield_result *result);

enum {
    SHIELD_COLUMNS = 5
};

typedef struct {
    size_t rows; /* The first holds the headings. */
    phrase cells[1 + AVOIDABLE_LISTED][SHIELD_COLUMNS];
} shield_grid;

/* The policy, the shielded loop and the best controller side by side. */
void shield_comparison(shield_grid *grid, const shield_result *result);
void shield_examples(shield_grid *grid, const shield_result *result);

#endif
