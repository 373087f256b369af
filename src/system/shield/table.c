/* Looking a state up in a shield, and writing one. */
#include <string.h>

#include "base/json.h"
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

static void write_side(cJSON *json, const char *key, interval side)
{
    if (side.lo > -INFINITY || side.hi < INFINITY) {
        json_range(json, key, side.lo, side.hi);
    }
}

static cJSON *region_json(const shield *table, const model *loop, size_t region)
{
    const interval *box = shield_box(table, region);
    const shield_rule *rule = &table->rules[region];
    cJSON *entry = cJSON_CreateObject();
    cJSON *sides = json_object(entry, "box");
    for (size_t i = 0; i < table->input_count; i++) {
        write_side(sides, loop->variables[table->inputs[i]].name, box[i]);
    }
    write_side(entry, "steps", box[table->input_count]);
    cJSON *allow = json_array(entry, "allow");
    json_text(allow, NULL, loop->actions[rule->fallback].name);
    for (size_t i = 0; i < loop->action_count; i++) {
        if (i != rule->fallback && (rule->allowed & action_bit(i)) != 0) {
            json_text(allow, NULL, loop->actions[i].name);
        }
    }
    return entry;
}

smalto_status shield_write(file_content *file, const shield *table, const model *loop,
                           smalto_error *error)
{
    cJSON *json = cJSON_CreateObject();
    json_count(json, "format", SHIELD_FORMAT);
    cJSON *inputs = json_array(json, "inputs");
    for (size_t i = 0; i < table->input_count; i++) {
        json_text(inputs, NULL, loop->variables[table->inputs[i]].name);
    }
    cJSON *actions = json_array(json, "actions");
    for (size_t i = 0; i < loop->action_count; i++) {
        json_text(actions, NULL, loop->actions[i].name);
    }
    cJSON *regions = json_array(json, "regions");
    for (size_t i = 0; i < table->count; i++) {
        json_row(regions, region_json(table, loop, i));
    }
    TRY(json_print(&file->bytes, json, error));
    file->size = strlen(file->bytes);
    return SMALTO_OK;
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
