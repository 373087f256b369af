/* Exports a model as PRISM's explicit files, and asks the export a question of your own.
 *
 *     cc exchange.c $(pkg-config --cflags --libs smalto) -o exchange
 *     ./exchange MODEL.json FOLDER 'Pmaxmax=? [ F<=5 "fail" ]'
 */
#include <smalto/smalto.h>
#include <stdio.h>
#include <stdlib.h>

static smalto_status export_model(const char *path, const char *folder, smalto_error *error)
{
    smalto_options *options = NULL;
    smalto_model *model = NULL;
    smalto_result *result = NULL;
    const bool done = smalto_options_new(&options, error) == SMALTO_OK &&
                      smalto_options_set(options, "max-cells", "5000", error) == SMALTO_OK &&
                      smalto_model_load(&model, path, options, error) == SMALTO_OK &&
                      smalto_export(&result, model, folder, options, error) == SMALTO_OK;
    smalto_result_free(result);
    smalto_model_free(model);
    smalto_options_free(options);
    return done ? SMALTO_OK : error->status;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("Usage: exchange MODEL.json FOLDER PROPERTY\n", stderr);
        return EXIT_FAILURE;
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/model.tra", argv[2]);
    smalto_error error;
    smalto_markov *exported = NULL;
    smalto_answer *answer = NULL;
    const bool done = export_model(argv[1], argv[2], &error) == SMALTO_OK &&
                      smalto_markov_load(&exported, path, &error) == SMALTO_OK &&
                      smalto_check(&answer, exported, argv[3], NULL, &error) == SMALTO_OK;
    if (done) {
        const smalto_bounds bounds = smalto_answer_initial(answer);
        printf("%zu states; at the initial ones the value is from %.17g to %.17g\n",
               smalto_markov_state_count(exported), bounds.lower, bounds.upper);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    smalto_answer_free(answer);
    smalto_markov_free(exported);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
