/* Verifies a model that is given as text, and asks about single starts.
 *
 *     cc lookup.c $(pkg-config --cflags --libs smalto) -o lookup && ./lookup
 */
#include <smalto/smalto.h>
#include <stdio.h>
#include <stdlib.h>

/* A tank fills by 1 in each step unless its valve drains 2. The valve sticks shut at times. */
static const char TANK[] =
    "{ \"initial\": { \"level\": [0, 10] },"
    "  \"controller\": { \"action\": \"level > 5 ? 1 : 0\" },"
    "  \"actions\": [ { \"name\": \"shut\", \"set\": { \"drain\": 0 } },"
    "                 { \"name\": \"open\", \"set\": { \"drain\": 2 } } ],"
    "  \"faults\": [ { \"kind\": \"replace\", \"with\": \"shut\", \"probability\": 0.1 } ],"
    "  \"next\": { \"level\": \"level + 1 - drain\" },"
    "  \"fail\": \"level > 10\", \"horizon\": 8, \"threshold\": 0.01 }";

int main(void)
{
    smalto_error error;
    smalto_model *model = NULL;
    smalto_result *result = NULL;
    if (smalto_model_load_text(&model, TANK, NULL, NULL, &error) != SMALTO_OK ||
        smalto_verify(&result, model, NULL, &error) != SMALTO_OK) {
        fprintf(stderr, "%s\n", error.message);
        smalto_model_free(model);
        return EXIT_FAILURE;
    }
    const double levels[] = {2.5, 9.5, 12};
    for (size_t i = 0; i < sizeof levels / sizeof levels[0]; i++) {
        smalto_bounds bounds;
        const smalto_verdict verdict = smalto_result_lookup(result, &levels[i], &bounds);
        printf("level %g: %s, about %g to %g\n", levels[i], smalto_verdict_name(verdict),
               bounds.lower, bounds.upper);
    }
    smalto_result_free(result);
    smalto_model_free(model);
    return EXIT_SUCCESS;
}
