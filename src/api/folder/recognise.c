/* Knowing Smalto's files by their contents, in a folder without a manifest. Those can deceive, so
 * a file that is known this way is only ever moved, and never replaced or removed. */
#include <stdlib.h>
#include <string.h>

#include "api/folder/compare.h"
#include "api/folder/manifest.h"
#include "base/array.h"

enum {
    START_BYTES = 1 << 18 /* Holds the first line of any table. */
};

typedef struct {
    const char *name;
    folder_part part;
    const char *mark;   /* Text that is near its start. */
    const char *with;   /* If that proves little: a file of an earlier row that comes with it. */
    const char *format; /* The export's, if it is part of only one. */
} signature;

#define PNG "\x89PNG"
#define NARROW "viewBox=\"0 0 960 "
#define WIDE "viewBox=\"0 0 1200 "
#define PROPERTY "max=? [ F"

/* The first row that fits counts. Earlier releases kept a nested object on one line. */
static const signature SIGNATURES[] = {
    {"summary.json", PART_EXPORT, .mark = "\n  \"export\": {\"format\": "},
    {"summary.json", PART_EXPORT, .mark = "\n  \"export\": {\n    \"format\": "},
    {"summary.json", PART_SHIELD, .mark = "\n  \"avoidable\": "},
    {"summary.json", PART_VERIFY, .mark = "\n  \"inputs\": {\"model\": {\"path\": "},
    {"summary.json", PART_VERIFY, .mark = "\n  \"inputs\": {\n    \"model\": {\n      \"path\": "},
    {"tolerance.json", PART_TOLERANCE, .mark = "\n  \"safe_up_to\": "},
    {"simulation.json", PART_SIMULATE, .mark = "\n  \"ends\": {"},
    {"simulation.json", PART_SIMULATE, .mark = "\n  \"trace\": ["},
    {"trace.csv", PART_SIMULATE, .mark = "end\n0,", .with = "simulation.json"},
    {"report.html", PART_VERIFY, .mark = ": smalto verify</title>"},
    {"report.html", PART_TOLERANCE, .mark = ": smalto tolerance</title>"},
    {"report.html", PART_SHIELD, .mark = ": smalto shield</title>"},
    {"run.smalto", PART_VERIFY, .mark = "smalto run\n"},
    {"cells.csv", PART_VERIFY, .mark = "_hi,lower,upper,verdict\n"},
    {"cells.csv", PART_EXPORT, .mark = "_hi,lower,upper,verdict,state\n"},
    {"map.svg", PART_VERIFY, .mark = NARROW},
    {"map.png", PART_VERIFY, .mark = PNG, .with = "map.svg"},
    {"reach.svg", PART_VERIFY, .mark = NARROW, .with = "map.svg"},
    {"reach.svg", PART_VERIFY, .mark = WIDE, .with = "map.svg"},
    {"reach.png", PART_VERIFY, .mark = PNG, .with = "reach.svg"},
    {"counterexample.csv", PART_VERIFY, .mark = "end\n0,", .with = "map.svg"},
    {"invariant.csv", PART_VERIFY, .mark = "_hi,may_fail\n"},
    {"tolerance.csv", PART_TOLERANCE, .mark = "network,value,worst_lower,worst_upper,"},
    {"tolerance.svg", PART_TOLERANCE, .mark = WIDE},
    {"tolerance.png", PART_TOLERANCE, .mark = PNG, .with = "tolerance.svg"},
    {"best.csv", PART_SHIELD, .mark = "_hi,lower,upper,verdict\n"},
    {"avoidable.csv", PART_SHIELD, .mark = "_hi,lower,upper,best_lower,best_upper,"},
    {"avoidable.svg", PART_SHIELD, .mark = NARROW},
    {"avoidable.png", PART_SHIELD, .mark = PNG, .with = "avoidable.svg"},
    {"shield.c", PART_TABLE, .mark = "/* A shield that Smalto made for the model "},
    {"shield.json", PART_TABLE, .with = "shield.c"},
    {"model.lab", PART_EXPORT, .mark = "2=\"fail\" 3=\"safe\"\n0: 0\n", .format = "prism"},
    {"model.tra", PART_EXPORT, .mark = "]\n", .with = "model.lab", .format = "prism"},
    {"model.sta", PART_EXPORT, .mark = "(s)\n0:(0)\n", .with = "model.lab", .format = "prism"},
    {"model.prism", PART_EXPORT, .mark = "mdp\n\nmodule abstraction\n  s : [0..",
     .format = "prism-language"},
    {"model.drn", PART_EXPORT, .mark = "\n@model\nstate 0 init\n\taction 0\n", .with = "cells.csv",
     .format = "drn"},
    {"model.props", PART_EXPORT, .mark = PROPERTY, .with = "model.lab"},
    {"model.props", PART_EXPORT, .mark = PROPERTY, .with = "model.prism"},
    {"model.props", PART_EXPORT, .mark = PROPERTY, .with = "model.drn"},
};

static smalto_status starts_with_mark(bool *marked, const char *path, const char *mark,
                                      smalto_error *error)
{
    file_content start;
    TRY(file_read_start(&start, path, START_BYTES, error));
    *marked = strstr(start.bytes, mark) != NULL;
    free(start.bytes);
    return SMALTO_OK;
}

static smalto_status has_signature(bool *fits, const signature *row, const char *path,
                                   const manifest *found, smalto_error *error)
{
    const manifest_entry *companion =
        row->with != NULL ? manifest_entry_named(found, row->with) : NULL;
    *fits = false;
    if (manifest_entry_named(found, row->name) != NULL ||
        (row->with != NULL && companion == NULL)) {
        return SMALTO_OK;
    }
    if (row->mark != NULL) {
        return starts_with_mark(fits, path, row->mark, error);
    }
    /* A shield may be written by hand, and signature the same. Its C function names the true one.
     */
    struct stat status;
    char hash[SHA256_TEXT_SIZE];
    return companion != NULL && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   file_hash_path(hash, path)
               ? starts_with_mark(fits, companion->content, hash, error)
               : SMALTO_OK;
}

/* A file has the fingerprint of its command's summary. If another command has replaced that, it
 * is left from some earlier run. */
static smalto_status sort(manifest_entry *file, const signature *row, const manifest *found,
                          const char *folder, arena *memory, smalto_error *error)
{
    const char *name = file->part == PART_TOLERANCE ? "tolerance.json" : "summary.json";
    const manifest_entry *source =
        strcmp(file->name, name) == 0 ? file : manifest_entry_named(found, name);
    const json_value *summary = NULL;
    if (source != NULL && source->part == (file->part == PART_TABLE ? PART_SHIELD : file->part)) {
        TRY(document_read(&summary, memory, folder, name, error));
    }
    const char *format = document_text(json_find(summary, "export"), "format");
    if (row->format == NULL || strcmp(row->format, format) == 0) {
        TRY(fingerprint_of_summary(&file->fingerprint, summary, memory, error));
    }
    if (*file->fingerprint == '\0' && file->part != PART_TABLE && file->part != PART_SIMULATE) {
        file->part = PART_UNSORTED;
    }
    return SMALTO_OK;
}

smalto_status manifest_recognise(manifest *found, const char *folder, arena *memory,
                                 smalto_error *error)
{
    for (const signature *row = SIGNATURES; row < SIGNATURES + COUNT_OF(SIGNATURES); row++) {
        manifest_entry file = {.name = row->name, .part = row->part, .fingerprint = ""};
        bool fits = false;
        TRY(folder_path(&file.content, memory, folder, row->name, error));
        TRY(has_signature(&fits, row, file.content, found, error));
        if (fits) {
            TRY(sort(&file, row, found, folder, memory, error));
            TRY(manifest_add(found, file, error));
        }
    }
    return SMALTO_OK;
}
