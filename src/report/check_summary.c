#include "report/check_summary.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "report/plain.h"

static void add_outcome(cJSON *json, const check_findings *found, size_t index)
{
    const property *asked = &found->properties->items[index];
    const check_outcome *outcome = &found->outcomes[index];
    json_text(json, "property", asked->text);
    json_text(json, "name", asked->name);
    json_number(json, "lower", outcome->value.lo);
    json_number(json, "upper", outcome->value.hi);
    json_text(json, "result", check_answer_name(outcome->answer));
    json_text(json, "stopped", outcome->stopped);
    json_number(json, "solve_seconds", outcome->seconds);
}

cJSON *check_json(const check_findings *found)
{
    const mdp *process = found->process;
    cJSON *json = cJSON_CreateObject();
    json_count(json, "format", 1);
    add_outcome(json, found, 0);
    cJSON *list = json_array(json, "properties");
    for (size_t i = 0; i < found->properties->count; i++) {
        add_outcome(json_object(list, NULL), found, i);
    }
    json_text(json, "kind", mdp_kind_name(process));
    json_count(json, "states", process->state_count);
    json_count(json, "choices", process->row_count);
    json_count(json, "transitions", process->transition_count);
    json_count(json, "initial_states", found->initial_states);
    json_number(json, "load_seconds", found->load_seconds);
    json_number(json, "seconds", found->seconds);
    return json;
}

/* Shows a digit or two beyond those on which the ends agree. */
static void write_value(FILE *stream, interval value)
{
    char lower[NUMBER_TEXT_SIZE];
    char upper[NUMBER_TEXT_SIZE];
    if (value.lo == value.hi) {
        number_format(lower, value.lo);
        plain_print(stream, "%s", lower);
        return;
    }
    const int digits = (int)fmin(fmax(log10(value.hi / (value.hi - value.lo)) + 2.0, 6.0), 17.0);
    plain_print(stream, "[%s, %s]", number_format_down(lower, value.lo, digits),
                number_format_up(upper, value.hi, digits));
}

/* A property may be written over several lines. */
static void write_lines(FILE *stream, const char *text)
{
    for (size_t length = strcspn(text, "\n"); text[length] != '\0'; length = strcspn(text, "\n")) {
        plain_print(stream, "%.*s\n", (int)length, text);
        text += length + 1;
    }
    plain_print(stream, "%s\n", text);
}

void check_write_text(FILE *stream, const check_findings *found)
{
    const mdp *process = found->process;
    const size_t initial = found->initial_states;
    plain_print(stream, "%s: %zu states (%zu initial), %zu choices, %zu transitions\n",
                mdp_kind_name(process), process->state_count, initial, process->row_count,
                process->transition_count);
    for (size_t i = 0; i < found->properties->count; i++) {
        const property *asked = &found->properties->items[i];
        const char *answer = check_answer_name(found->outcomes[i].answer);
        if (asked->name != NULL) {
            plain_print(stream, "\"%s\": ", asked->name);
        }
        write_lines(stream, asked->text);
        plain_print(stream, "  ");
        if (answer != NULL) {
            plain_print(stream, "%s, with probability ", answer);
        }
        write_value(stream, found->outcomes[i].value);
        plain_print(stream, "%s\n", initial > 1 ? " over the initial states" : "");
    }
}
