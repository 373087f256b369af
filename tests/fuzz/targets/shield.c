/* Reads any text as a shield. One that loads must survive being written, and must act on a set as
 * it does on a point. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/targets/require.h"
#include "report/shield.h"
#include "system/load.h"
#include "system/step.h"

static const char TEXT[] =
    "{\"initial\": {\"x\": [0, 1], \"v\": [0, 1]}, \"controller\": {\"action\": \"1\"},"
    "\"actions\": [{\"name\": \"stay\", \"set\": {\"u\": 0}}, {\"name\": \"up\", \"set\": {\"u\": "
    "1}}, {\"name\": \"down\", \"set\": {\"u\": 2}}],"
    "\"faults\": [{\"kind\": \"hold\", \"first\": \"up\", \"probability\": 0.1, \"when\": \"x > "
    "9\"}], \"next\": {\"x\": \"u\", \"v\": \"v\"}, \"fail\": \"x > 9\", \"horizon\": 5}";

/* The actions that the runs may take, which the plant leaves in x. */
static action_set taken_by(stepper *steps, state_set *runs)
{
    const step_fork fork = step_advance(steps, runs);
    if (fork.kind == FORK_LANDED) {
        return action_bit((size_t)state_set_forms(runs)[0]->range.lo);
    }
    require(fork.kind > FORK_LANDED);
    action_set found = 0;
    for (size_t i = 0; i < fork.count; i++) {
        found |= taken_by(steps, fork.branches[i].next);
    }
    return found;
}

static size_t scan(const shield *table, const double *state, size_t step)
{
    for (size_t region = 0; region < table->count; region++) {
        const interval *box = shield_box(table, region);
        bool inside = interval_contains(box[table->input_count], (double)step);
        for (size_t i = 0; i < table->input_count; i++) {
            inside = inside && interval_contains(box[i], state[table->inputs[i]]);
        }
        if (inside) {
            return region;
        }
    }
    return table->count;
}

static void compare(const model *loop, const shield *copy)
{
    const interval box[] = {{-2, 2}, {-2, 2}, {-1, -1}, {0, 0}};
    stepper *steps = stepper_new(loop, &(step_options){0});
    require(steps != NULL);
    const action_set possible = taken_by(steps, step_start(steps, box, 1, 0));
    for (int i = 0; i < 81; i++) {
        const int row = i / 9;
        const double point[] = {0.5 * (i % 9) - 2, 0.5 * row - 2, -1, 0};
        const size_t taken = shield_apply(loop->shield, scan(loop->shield, point, 1), 1);
        require((possible & action_bit(taken)) != 0);
        require(taken == shield_apply(copy, shield_find(copy, point, 1), 1));
    }
    stepper_free(steps);
}

static void write_and_compare(model *loop)
{
    file_content written = {0};
    FILE *stream = open_memstream(&written.bytes, &written.size);
    require(stream != NULL);
    shield_write_c(stream, loop->shield, loop);
    require(fclose(stream) == 0);
    free(written.bytes);
    require(shield_write(&written, loop->shield, loop, NULL) == SMALTO_OK);
    const shield *copy = NULL;
    require(shield_read(&copy, &loop->memory, &written, "copy", loop, NULL) == SMALTO_OK);
    free(written.bytes);
    compare(loop, copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    model *loop = NULL;
    require(model_load_text(&loop, TEXT, NULL, NULL, NULL) == SMALTO_OK);
    file_content content = {calloc(size + 1, 1), size};
    require(content.bytes != NULL);
    memcpy(content.bytes, data, size);
    smalto_error error;
    const smalto_status status = model_add_shield(loop, &content, "shield", &error);
    require(status == SMALTO_OK ||
            (status == SMALTO_ERR_INPUT && strncmp(error.message, "shield:", 7) == 0));
    if (status == SMALTO_OK) {
        write_and_compare(loop);
    }
    free(content.bytes);
    model_free(loop);
    return 0;
}
