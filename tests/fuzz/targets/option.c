/* Reads any text as the value of each option that has a syntax. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/tolerance.h"
#include "api/option_table.h"
#include "base/array.h"
#include "fuzz/targets/require.h"
#include "report/view.h"
#include "system/load.h"

static const char TEXT[] = "{\"constants\": {\"p\": 0.5, \"k\": 3}, \"integers\": [\"n\"],"
                           "\"initial\": {\"x\": [0, 1], \"y\": [\"-p\", 1], \"n\": [0, \"k\"]},"
                           "\"faults\": [{\"kind\": \"twice\", \"probability\": \"p\"}],"
                           "\"next\": {\"x\": \"x + y\", \"y\": \"y / p\", \"n\": \"n\"},"
                           "\"fail\": \"x > 2\", \"horizon\": \"k\"}";

static bool accepted(smalto_status status)
{
    require(status == SMALTO_OK || status == SMALTO_ERR_INPUT);
    return status == SMALTO_OK;
}

static void read_as_each_kind(const char *text)
{
    for (size_t i = 0; option_row_at(i) != NULL; i++) {
        const smalto_option *entry = &option_row_at(i)->entry;
        option_value value = {0};
        smalto_error error = {0};
        if (accepted(option_read(&value, entry, text, &error)) &&
            entry->kind >= SMALTO_OPTION_NUMBER) {
            require(isfinite(value.number) && value.number >= entry->least &&
                    (entry->most == 0 || value.number <= entry->most));
        }
    }
}

static void read_against(const model *loop, const char *text)
{
    smalto_error error = {0};
    const model_overrides changes[] = {{.horizon = text},
                                       {.threshold = text},
                                       {.set = &text, .set_count = 1},
                                       {.initial = &text, .initial_count = 1}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        model *changed = NULL;
        require(accepted(model_reload(&changed, loop, &changes[i], &error)) == (changed != NULL));
        model_free(changed);
    }
    tolerance_range range;
    require(!accepted(tolerance_read_range(&range, loop, text, &error)) || range.from < range.to);
    accepted(view_check(loop, &(view_request){.axes = text}, &error));
    accepted(view_check(loop, &(view_request){.slices = &text, .slice_count = 1}, &error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    model *loop = NULL;
    require(text != NULL && model_load_text(&loop, TEXT, NULL, NULL, NULL) == SMALTO_OK);
    read_as_each_kind(text);
    read_against(loop, text);
    model_free(loop);
    free(text);
    return 0;
}
