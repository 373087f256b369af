/* Storm's DRN format. Rewards are skipped. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "markov/files/formats.h"

typedef enum {
    SECTION_TYPE,
    SECTION_VALUE_TYPE,
    SECTION_PARAMETERS,
    SECTION_PLACEHOLDERS,
    SECTION_REWARD_MODELS,
    SECTION_STATES,
    SECTION_CHOICES,
    SECTION_MODEL
} section;

static const char *const SECTION_NAMES[] = {"@type",         "@value_type",    "@parameters",
                                            "@placeholders", "@reward_models", "@nr_states",
                                            "@nr_choices",   "@model"};

typedef struct {
    collector *rows;
    line_reader *lines;
    bool is_chain;
    uint32_t states, choices;
    size_t states_line, choices_line; /* 0 until that count is read. */
    uint8_t *seen;                    /* For each state. */
    size_t seen_count;
    uint32_t state, choice_count; /* The state being read. */
} drn_reader;

static smalto_status read_section_value(drn_reader *self, section current, const char *at)
{
    switch (current) {
    case SECTION_TYPE:
        self->is_chain = scan_word(&at, "DTMC") || scan_word(&at, "IDTMC");
        if (!self->is_chain && !scan_word(&at, "MDP") && !scan_word(&at, "IMDP")) {
            return FAIL_EXPECTED(self->lines, at, "a model of the type DTMC or MDP");
        }
        break;
    case SECTION_PARAMETERS:
    case SECTION_PLACEHOLDERS:
        return FAIL_LINE(self->lines, "parameters and placeholders are not supported; export the "
                                      "model with numbers in their place");
    case SECTION_STATES:
        self->states_line = self->lines->number;
        TRY(scan_index(&self->states, &at, "the number of states", self->lines));
        break;
    case SECTION_CHOICES:
        self->choices_line = self->lines->number;
        TRY(scan_index(&self->choices, &at, "the number of choices", self->lines));
        break;
    default:
        return SMALTO_OK;
    }
    return at_line_end(at) ? SMALTO_OK : FAIL_EXPECTED(self->lines, at, "the end of the line");
}

static smalto_status read_header(drn_reader *self, const char *at)
{
    section current = SECTION_TYPE;
    for (; at != NULL; at = lines_next(self->lines)) {
        if (*at == '@') {
            current = SECTION_TYPE;
            while (!scan_word(&at, SECTION_NAMES[current])) {
                if (++current == COUNT_OF(SECTION_NAMES)) {
                    return FAIL_EXPECTED(self->lines, at, "a DRN heading such as @nr_states");
                }
            }
            at = *at == ':' ? skip_blanks(at + 1) : at;
        }
        if (current == SECTION_MODEL) {
            return self->states > 0 ? SMALTO_OK
                                    : FAIL_LINE(self->lines, "@nr_states must come before @model, "
                                                             "with a count of at least 1");
        }
        if (!at_line_end(at)) {
            TRY(read_section_value(self, current, at));
        }
    }
    TRY(self->lines->status);
    return FAIL_LINE(self->lines, "the file ends before its @model section");
}

static smalto_status skip_rewards(const char **at, const line_reader *lines)
{
    if (**at != '[') {
        return SMALTO_OK;
    }
    size_t depth = 0;
    do {
        if (**at == '\n') {
            return FAIL_EXPECTED(lines, *at, "the ']' that closes the rewards");
        }
        depth = depth + (**at == '[') - (**at == ']');
        ++*at;
    } while (depth > 0);
    *at = skip_blanks(*at);
    return SMALTO_OK;
}

static smalto_status read_state(drn_reader *self, const char *at)
{
    TRY(scan_state(&self->state, &at, self->states, "the state", self->lines));
    if (self->seen[self->state]) {
        return FAIL_LINE(self->lines, "state %u appears twice", self->state);
    }
    self->seen[self->state] = 1;
    self->seen_count++;
    self->choice_count = 0;
    TRY(skip_rewards(&at, self->lines));
    while (!at_line_end(at)) {
        const char *name;
        size_t length;
        TRY(scan_name(&name, &length, &at, self->lines));
        const uint32_t label = mdp_add_label(self->rows->model, name, length);
        if (label == NAME_NONE || !mdp_mark(self->rows->model, label, self->state)) {
            return FAIL_MEMORY(self->lines->error);
        }
    }
    return SMALTO_OK;
}

static smalto_status read_action(drn_reader *self, const char *at)
{
    if (self->is_chain && self->choice_count > 0) {
        return FAIL_LINE(self->lines,
                         "state %u has a second action, which only an MDP may; change "
                         "@type",
                         self->state);
    }
    TRY(collect_block(self->rows, self->state, self->choice_count++));
    if (!scan_word(&at, "__NOLABEL__") && *at != '[' && !at_line_end(at)) {
        const char *name;
        size_t length;
        TRY(scan_name(&name, &length, &at, self->lines));
        TRY(collect_action(self->rows, name, length));
    }
    TRY(skip_rewards(&at, self->lines));
    return at_line_end(at) ? SMALTO_OK : FAIL_EXPECTED(self->lines, at, "the end of the line");
}

static smalto_status read_transition(drn_reader *self, const char *at)
{
    uint32_t target;
    scanned_bounds bounds;
    TRY(scan_state(&target, &at, self->states, "the target state", self->lines));
    if (*at != ':') {
        return FAIL_EXPECTED(self->lines, at, "':' and a probability");
    }
    at = skip_blanks(at + 1);
    TRY(scan_bounds(&bounds, &at, self->lines));
    if (!at_line_end(at)) {
        return FAIL_EXPECTED(self->lines, at, "the end of the line");
    }
    if (self->choice_count == 0) {
        TRY(collect_block(self->rows, self->state, self->choice_count++));
    }
    return collect_transition(self->rows, target, &bounds);
}

static smalto_status read_line(drn_reader *self, const char *at)
{
    if (self->seen_count > 0 && *at >= '0' && *at <= '9') {
        return read_transition(self, at);
    }
    if (self->seen_count > 0 && scan_word(&at, "action")) {
        return read_action(self, at);
    }
    if (scan_word(&at, "state")) {
        return read_state(self, at);
    }
    return FAIL_EXPECTED(self->lines, at,
                         self->seen_count > 0 ? "'state', 'action' or 'TARGET : PROBABILITY'"
                                              : "the first 'state'");
}

static smalto_status read_body(drn_reader *self)
{
    for (const char *line; (line = lines_next(self->lines)) != NULL;) {
        TRY(read_line(self, line));
    }
    TRY(self->lines->status);
    TRY(collect_check_count(self->rows, self->states_line, "states", self->states,
                            self->seen_count));
    if (self->choices_line > 0) {
        TRY(collect_check_count(self->rows, self->choices_line, "choices", self->choices,
                                self->rows->block_count));
    }
    return collect_finish(self->rows, self->states_line);
}

smalto_status drn_read(collector *rows, line_reader *lines, const char *line)
{
    drn_reader self = {.rows = rows, .lines = lines};
    TRY(read_header(&self, line));
    rows->state_count = self.states;
    self.seen = calloc(self.states, 1);
    if (self.seen == NULL) {
        return FAIL_MEMORY(lines->error);
    }
    const smalto_status status = read_body(&self);
    free(self.seen);
    return status;
}
