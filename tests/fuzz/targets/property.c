/* Parses any text as properties, and checks those that parse on a model of two states. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/targets/require.h"
#include "markov/check.h"

static void check_all(const property_list *list)
{
    mdp process = {0};
    for (uint32_t state = 0; state < 2; state++) {
        const char *name = state == 0 ? "init" : "a";
        const uint32_t label = mdp_add_label(&process, name, strlen(name));
        require(label != NAME_NONE && mdp_mark(&process, label, state) &&
                mdp_add_transition(&process, 0, 0.25, 1.0) &&
                mdp_add_transition(&process, 1, 0.0, 0.5) && mdp_end_row(&process) &&
                mdp_end_state(&process));
    }
    require(mdp_settle(&process, NULL) == SMALTO_OK);
    const solve_settings settings = {.precision = 1e-6, .threads = 1, .work = 2000};
    for (size_t i = 0; i < list->count; i++) {
        check_result result;
        smalto_error error;
        if (check_validate(&process, list, i, &error) == SMALTO_OK) {
            require(check_property(&result, &process, list, i, &settings, &error) == SMALTO_OK);
            require(0.0 <= result.initial.lo && result.initial.lo <= result.initial.hi &&
                    result.initial.hi <= 1.0);
            solve_result_free(&result.states);
        }
    }
    mdp_free(&process);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    require(text != NULL);
    property_list list = {0};
    smalto_error error = {0};
    if (property_parse(&list, text, "text", &error) == SMALTO_OK) {
        check_all(&list);
    } else {
        require(strncmp(error.message, "text:", 5) == 0);
    }
    property_list_free(&list);
    free(text);
    return 0;
}
