/* PRISM's explicit .tra and .lab files. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "markov/files/formats.h"

typedef struct {
    size_t line;
    uint32_t states, choices, transitions;
    bool has_choices;
} declared_counts;

static smalto_status read_counts(declared_counts *counts, const char *at, const line_reader *lines)
{
    *counts = (declared_counts){.line = lines->number};
    if (*skip_blanks(at + strspn(at, "0123456789")) == '=') {
        return FAIL_LINE(lines, "this is a file of labels; give the .tra file beside it instead");
    }
    if (*at < '0' || *at > '9') {
        return FAIL_EXPECTED(lines, at,
                             "the counts that start a PRISM .tra file (as written by 'prism MODEL "
                             "-exportmodel m.tra,lab') or the '@type' of a DRN file");
    }
    TRY(scan_index(&counts->states, &at, "the number of states", lines));
    TRY(scan_index(&counts->transitions, &at, "the number of choices or transitions", lines));
    if (!at_line_end(at)) {
        counts->has_choices = true;
        counts->choices = counts->transitions;
        TRY(scan_index(&counts->transitions, &at, "the number of transitions", lines));
    }
    if (!at_line_end(at)) {
        return FAIL_LINE(lines,
                         "the first line must hold only the counts: 'states transitions' for "
                         "a chain, or 'states choices transitions' for an MDP");
    }
    if (counts->states == 0) {
        return FAIL_LINE(lines, "the model has no states");
    }
    return SMALTO_OK;
}

static smalto_status read_action(collector *rows, const char *at, bool has_choices)
{
    if ((*at >= '0' && *at <= '9') || *at == '[' || *at == '.') {
        return FAIL_EXPECTED(rows->lines, at,
                             has_choices ? "an action's name or the end of the line"
                                         : "'source target probability' and perhaps an action, "
                                           "since the file's two counts declare a chain");
    }
    const char *name;
    size_t length;
    TRY(scan_name(&name, &length, &at, rows->lines));
    if (!at_line_end(at)) {
        return FAIL_EXPECTED(rows->lines, at, "the end of the line after the action");
    }
    /* A chain's actions belong to single transitions, and no strategy needs them. */
    return has_choices ? collect_action(rows, name, length) : SMALTO_OK;
}

static smalto_status read_transition(collector *rows, const char *at, bool has_choices)
{
    const line_reader *lines = rows->lines;
    uint32_t source;
    uint32_t choice = 0;
    uint32_t target;
    scanned_bounds bounds;
    TRY(scan_state(&source, &at, rows->state_count, "the source state", lines));
    if (has_choices) {
        TRY(scan_index(&choice, &at, "the choice's number", lines));
    }
    TRY(scan_state(&target, &at, rows->state_count, "the target state", lines));
    TRY(scan_bounds(&bounds, &at, lines));
    if (rows->block_count == 0 || source != rows->state || choice != rows->choice) {
        TRY(collect_block(rows, source, choice));
    }
    TRY(collect_transition(rows, target, &bounds));
    return at_line_end(at) ? SMALTO_OK : read_action(rows, at, has_choices);
}

smalto_status prism_read_transitions(collector *rows, line_reader *lines, const char *line)
{
    declared_counts counts;
    TRY(read_counts(&counts, line, lines));
    rows->state_count = counts.states;
    while ((line = lines_next(lines)) != NULL) {
        TRY(read_transition(rows, line, counts.has_choices));
    }
    TRY(lines->status);
    TRY(collect_check_count(rows, counts.line, "transitions", counts.transitions,
                            rows->model->transition_count));
    TRY(collect_finish(rows, counts.line));
    if (!counts.has_choices) {
        return SMALTO_OK;
    }
    return collect_check_count(rows, counts.line, "choices", counts.choices,
                               rows->model->row_count - rows->deadlocks);
}

/* A file may number its labels as it likes, so each number is spelt out and looked up as a name. */
typedef struct {
    name_table numbers;
    uint32_t *labels; /* For each of those, the model's label. */
    size_t capacity;
} label_index;

enum {
    KEY_LENGTH = 8
};

static const char *key_of(char key[KEY_LENGTH], uint32_t number)
{
    for (int i = 0; i < KEY_LENGTH; i++) {
        key[i] = (char)('a' + ((number >> 4 * i) & 15));
    }
    return key;
}

static smalto_status declare_label(mdp *model, label_index *index, const char **at,
                                   const line_reader *lines)
{
    const char *const start = *at;
    uint32_t number;
    TRY(scan_index(&number, at, "a label's declaration such as 0=\"init\"", lines));
    if (**at != '=') {
        return FAIL_EXPECTED(lines, start, "a label's declaration such as 0=\"init\"");
    }
    *at = skip_blanks(*at + 1);
    const char *name;
    size_t length;
    TRY(scan_name(&name, &length, at, lines));
    char key[KEY_LENGTH];
    const size_t count = index->numbers.count;
    const uint32_t slot = name_table_add(&index->numbers, key_of(key, number), KEY_LENGTH);
    const uint32_t label = mdp_add_label(model, name, length);
    if (slot == NAME_NONE || label == NAME_NONE ||
        !ARRAY_RESERVE(index->labels, index->capacity, count + 1)) {
        return FAIL_MEMORY(lines->error);
    }
    if (slot != count) {
        return FAIL_LINE(lines, "the label number %u is declared twice", number);
    }
    index->labels[slot] = label;
    return SMALTO_OK;
}

static smalto_status read_labelled_state(mdp *model, const label_index *index, const char *at,
                                         const line_reader *lines)
{
    uint32_t state;
    TRY(scan_state(&state, &at, model->state_count, "the state", lines));
    if (*at != ':') {
        return FAIL_EXPECTED(lines, at, "':' and the numbers of the state's labels");
    }
    for (at = skip_blanks(at + 1); !at_line_end(at);) {
        uint32_t number;
        char key[KEY_LENGTH];
        TRY(scan_index(&number, &at, "a label's number", lines));
        const uint32_t slot = name_table_find(&index->numbers, key_of(key, number), KEY_LENGTH);
        if (slot == NAME_NONE || index->labels == NULL) {
            return FAIL_LINE(lines, "the label number %u is not declared on the first line",
                             number);
        }
        if (!mdp_mark(model, index->labels[slot], state)) {
            return FAIL_MEMORY(lines->error);
        }
    }
    return SMALTO_OK;
}

static smalto_status read_labels(mdp *model, label_index *index, line_reader *lines)
{
    const char *at = lines_next(lines);
    if (at == NULL) {
        return lines->status;
    }
    while (!at_line_end(at)) {
        TRY(declare_label(model, index, &at, lines));
    }
    while ((at = lines_next(lines)) != NULL) {
        TRY(read_labelled_state(model, index, at, lines));
    }
    return lines->status;
}

smalto_status prism_read_labels(mdp *model, line_reader *lines)
{
    label_index index = {0};
    const smalto_status status = read_labels(model, &index, lines);
    name_table_free(&index.numbers);
    free(index.labels);
    return status;
}
