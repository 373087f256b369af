#include "markov/files/read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "markov/files/formats.h"

/* PRISM may start a file with "# Transitions (KIND)". */
static smalto_status check_heading(const char *comment, const line_reader *lines)
{
    const char *at = skip_blanks(comment + 1);
    if (!scan_word(&at, "Transitions") || *at != '(') {
        return SMALTO_OK;
    }
    at++;
    if (scan_word(&at, "DTMC") || scan_word(&at, "MDP") || scan_word(&at, "IDTMC") ||
        scan_word(&at, "IMDP")) {
        return SMALTO_OK;
    }
    return FAIL_EXPECTED(lines, at, "a model of the kind DTMC, MDP, IDTMC or IMDP");
}

static smalto_status find_first_line(const char **line, line_reader *lines)
{
    while ((*line = lines_next_or_comment(lines)) != NULL && at_line_end(*line)) {
        TRY(check_heading(*line, lines));
    }
    TRY(lines->status);
    if (*line == NULL) {
        return FAIL_INPUT(lines->error,
                          "%s: the file is empty; expected a PRISM .tra file or a DRN "
                          "file",
                          lines->path);
    }
    return SMALTO_OK;
}

static smalto_status require_start(const mdp *model, const char *path, smalto_error *error)
{
    const state_list *initial = mdp_labelled(model, "init");
    if (initial == NULL || initial->count == 0) {
        return FAIL_INPUT(error, "%s: no state is labelled \"init\"; label the initial states",
                          path);
    }
    return SMALTO_OK;
}

static smalto_status read_label_file(mdp *model, read_notes *notes, const char *path,
                                     smalto_error *error)
{
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        const uint32_t label = mdp_add_label(model, "init", strlen("init"));
        notes->unlabelled = true;
        return label != NAME_NONE && mdp_mark(model, label, 0) ? SMALTO_OK : FAIL_MEMORY(error);
    }
    line_reader lines;
    smalto_status status = lines_open(&lines, path, error);
    if (status == SMALTO_OK) {
        status = prism_read_labels(model, &lines);
    }
    lines_close(&lines);
    return status == SMALTO_OK ? require_start(model, path, error) : status;
}

static smalto_status read_labels_beside(mdp *model, read_notes *notes, const char *path,
                                        smalto_error *error)
{
    const char *dot = strrchr(path, '.');
    const size_t stem =
        dot != NULL && strchr(dot, '/') == NULL ? (size_t)(dot - path) : strlen(path);
    char *beside = malloc(stem + sizeof ".lab");
    if (beside == NULL) {
        return FAIL_MEMORY(error);
    }
    stpcpy(stpncpy(beside, path, stem), ".LAB");
    if (access(beside, F_OK) != 0 || strcmp(path + stem, ".TRA") != 0) {
        stpcpy(beside + stem, ".lab");
    }
    const smalto_status status = read_label_file(model, notes, beside, error);
    free(beside);
    return status;
}

static smalto_status read_opened(collector *rows, read_notes *notes, line_reader *lines)
{
    const char *line;
    TRY(find_first_line(&line, lines));
    if (*line == '@') {
        TRY(drn_read(rows, lines, line));
        return require_start(rows->model, lines->path, lines->error);
    }
    TRY(prism_read_transitions(rows, lines, line));
    return read_labels_beside(rows->model, notes, lines->path, lines->error);
}

smalto_status read_mdp(mdp *model, read_notes *notes, const char *path, smalto_error *error)
{
    *model = (mdp){0};
    *notes = (read_notes){0};
    line_reader lines;
    collector rows = {.model = model, .lines = &lines};
    smalto_status status = lines_open(&lines, path, error);
    if (status == SMALTO_OK) {
        status = read_opened(&rows, notes, &lines);
    }
    notes->deadlocks = rows.deadlocks;
    collect_free(&rows);
    lines_close(&lines);
    if (status == SMALTO_OK && mdp_add_label(model, "deadlock", strlen("deadlock")) == NAME_NONE) {
        status = FAIL_MEMORY(error);
    }
    if (status != SMALTO_OK) {
        mdp_free(model);
    }
    return status;
}
