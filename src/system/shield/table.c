/* Looking a state up in a shield, and writing one. */
#include <string.h>

#include "base/json_writer.h"
#include "base/number.h"
#include "system/shield.h"

size_t shield_find(const shield *table, const double *variables, size_t step)
{
    interval point[SHIELD_MAX_INPUTS + 1];
    for (size_t i = 0; i < table->input_count; i++) {
        point[i] = interval_point(variables[table->inputs[i]]);
    }
    point[table->input_count] = interval_point((double)step);
    uint64_t tests = 0;
    return box_index_next(&table->index, point, 0, &tests);
}

smalto_status shield_check_model(const model *loop, smalto_error *error)
{
    if (loop->controller.select == SELECT_CONTROLS) {
        return FAIL_INPUT(error,
                          "a shield picks among \"actions\", and this model %s; list the controls "
                          "to choose from as \"actions\", with \"select\" or \"action\"",
                          loop->control_count > 0 ? "has continuous controls" : "has no controls");
    }
    if (loop->action_count > SHIELD_MAX_ACTIONS) {
        return FAIL_INPUT(error, "the model has %zu actions, and the limit for a shield is %d",
                          loop->action_count, SHIELD_MAX_ACTIONS);
    }
    return SMALTO_OK;
}

static void write_side(json_writer *json, const char *key, interval side)
{
    if (side.lo > -INFINITY || side.hi < INFINITY) {
        json_array(json, key);
        json_number(json, NULL, side.lo);
        json_number(json, NULL, side.hi);
        json_close(json);
    }
}

static void write_region(json_writer *json, const shield *table, const model *loop, size_t region)
{
    const interval *box = shield_box(table, region);
    const shield_rule *rule = &table->rules[region];
    json_line(json);
    json_object(json, NULL);
    json_object(json, "box");
    for (size_t i = 0; i < table->input_count; i++) {
        write_side(json, loop->variables[table->inputs[i]].name, box[i]);
    }
    json_close(json);
    write_side(json, "steps", box[table->input_count]);
    json_array(json, "allow");
    json_text(json, NULL, loop->actions[rule->fallback].name);
    for (size_t i = 0; i < loop->action_count; i++) {
        if (i != rule->fallback && (rule->allowed & action_bit(i)) != 0) {
            json_text(json, NULL, loop->actions[i].name);
        }
    }
    json_close(json);
    json_close(json);
}

void shield_write(FILE *stream, const shield *table, const model *loop)
{
    json_writer json = json_begin(stream);
    json_count(&json, "format", SHIELD_FORMAT);
    json_array(&json, "inputs");
    for (size_t i = 0; i < table->input_count; i++) {
        json_text(&json, NULL, loop->variables[table->inputs[i]].name);
    }
    json_close(&json);
    json_array(&json, "actions");
    for (size_t i = 0; i < loop->action_count; i++) {
        json_text(&json, NULL, loop->actions[i].name);
    }
    json_close(&json);
    json_array(&json, "regions");
    for (size_t i = 0; i < table->count; i++) {
        write_region(&json, table, loop, i);
    }
    json_end(&json);
}

size_t shield_capacity(const model *loop)
{
    enum {
        SIDE = 2 * NUMBER_TEXT_SIZE,
        ESCAPED = 6 /* The most that one byte of a name becomes. */
    };
    size_t row = (size_t)2 * SIDE;
    for (size_t i = 0; i < loop->variable_count; i++) {
        row += SIDE + ESCAPED * strlen(loop->variables[i].name);
    }
    for (size_t i = 0; i < loop->action_count; i++) {
        row += ESCAPED * (1 + strlen(loop->actions[i].name));
    }
    const size_t rows = SHIELD_MAX_BYTES / row;
    return rows > SHIELD_MAX_REGIONS ? SHIELD_MAX_REGIONS : rows - (rows > 0);
}
