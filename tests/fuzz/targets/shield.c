/* Reads any bytes as a shield, and checks its index against a search of the regions in turn. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "system/load.h"
#include "system/shield.h"

static const char TEXT[] =
    "{\"initial\": {\"x\": [0, 1], \"v\": 0}, \"controller\": {\"action\": 0},"
    "\"actions\": [{\"name\": \"a\", \"set\": {\"u\": 0}}, {\"name\": \"b\", \"set\": {\"u\": 1}}],"
    "\"next\": {\"x\": \"x + v\", \"v\": \"v + u\"}, \"fail\": \"x > 2\", \"horizon\": 5}";

static void require(bool condition)
{
    if (!condition) {
        abort();
    }
}

static bool holds(const shield *table, size_t region, const double *state, size_t step)
{
    const interval *box = shield_box(table, region);
    bool inside = interval_contains(box[table->input_count], (double)step);
    for (size_t i = 0; i < table->input_count; i++) {
        inside = inside && interval_contains(box[i], state[table->inputs[i]]);
    }
    return inside;
}

static void probe(const shield *table)
{
    for (size_t step = 0; step < 5; step++) {
        const double state[] = {0.5 * (double)step, 1.0 - (double)step};
        size_t first = 0;
        while (first < table->count && !holds(table, first, state, step)) {
            first++;
        }
        require(shield_find(table, state, step) == first && shield_apply(table, first, 0) < 2);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    model *loop = NULL;
    file_content content = {calloc(size + 1, 1), size};
    require(content.bytes != NULL && model_load_text(&loop, TEXT, NULL, NULL, NULL) == SMALTO_OK);
    memcpy(content.bytes, data, size);
    arena memory = {0};
    const shield *table = NULL;
    smalto_error error = {0};
    if (shield_read(&table, &memory, &content, "shield", loop, &error) == SMALTO_OK) {
        probe(table);
    } else {
        require(error.status == SMALTO_ERR_INPUT && strncmp(error.message, "shield:", 7) == 0);
    }
    arena_free(&memory);
    model_free(loop);
    free(content.bytes);
    return 0;
}
