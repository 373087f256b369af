/* A verification in brief, for programs and for people. */
#ifndef SMALTO_REPORT_SUMMARY_H
#define SMALTO_REPORT_SUMMARY_H

#include <stdio.h>

#include "analysis/verify.h"
#include "base/json_writer.h"
#include "report/text.h"

/* A bit to go with the STEP_NOTE bits, and clear of them. */
enum {
    NOTE_IGNORES_INPUTS = 1 << (CAUSE_FIRST_BIT - 1)
};

/* The bits that the model earns by itself. */
unsigned summary_model_notes(const model *loop);

/* Writes the members of summary.json into the object that is open, to which the caller may add. */
void summary_write_json(json_writer *json, const verify_result *result);

/* The whole of summary.json, from malloc. `tighter_run` is NULL, or where one is kept. */
smalto_status summary_to_text(char **text, const verify_result *result, const char *tighter_run,
                              smalto_error *error);

/* Parts of it, for other commands: `format`, `model`, `horizon` and `threshold`... */
void summary_write_question(json_writer *json, const model *loop);
/* ...`audit`... */
void summary_write_audit(json_writer *json, audit_tally audit);
/* ...`notes`, from STEP_NOTE bits... */
void summary_write_notes(json_writer *json, const model *loop, unsigned bits);
/* ...`inputs`... */
void summary_write_inputs(json_writer *json, const model *loop);
/* ...and `version`, `options` and `inputs`. `options` is resolved. */
void summary_write_provenance(json_writer *json, const model *loop,
                              const analysis_options *options);

/* A few lines for a terminal, with bounds rounded outward, and how to tighten them. */
void summary_write_text(FILE *stream, const verify_result *result);

/* Writes words in lines that fit a terminal. */
void summary_write_paragraph(FILE *stream, phrase words);

/* The part of it that explains STEP_NOTE bits. */
void summary_write_notes_text(FILE *stream, const model *loop, unsigned bits);

/* What `bit` means for the bounds, in whole sentences; empty unless it is a note among `bits`. */
phrase summary_note(const model *loop, unsigned bits, unsigned bit);

#endif
