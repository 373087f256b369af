/* Verifies a model file with progress and Ctrl-C, and lists its riskiest cell.
 *
 *     cc verify.c $(pkg-config --cflags --libs smalto) -o verify
 *     ./verify MODEL.json [OPTION VALUE]...
 */
#include <signal.h>
#include <smalto/smalto.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_bool interrupted;

static void on_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

static bool is_interrupted(void *context)
{
    (void)context;
    return interrupted;
}

static void show_progress(void *stream, const smalto_progress *progress)
{
    fprintf(stream, "%6.2f s  %zu cells  %.2f%% undecided\n", progress->seconds, progress->cells,
            100 * progress->undecided);
}

static size_t riskiest_cell(const smalto_result *result)
{
    size_t riskiest = 0;
    double highest = 0;
    for (size_t i = 0; i < smalto_result_cell_count(result); i++) {
        smalto_bounds bounds;
        smalto_result_cell(result, i, &bounds, NULL, NULL);
        if (bounds.lower > highest) {
            highest = bounds.lower;
            riskiest = i;
        }
    }
    return riskiest;
}

static void print_cell(const smalto_model *model, const smalto_result *result, size_t index)
{
    const size_t count = smalto_model_variable_count(model);
    double *corners = calloc(2 * count, sizeof *corners);
    if (corners == NULL) {
        return;
    }
    smalto_bounds bounds;
    smalto_result_cell(result, index, &bounds, corners, corners + count);
    printf("The riskiest cell fails with a probability of %.17g to %.17g:\n", bounds.lower,
           bounds.upper);
    for (size_t i = 0; i < count; i++) {
        printf("  %s from %g to %g\n", smalto_model_variable_name(model, i), corners[i],
               corners[count + i]);
    }
    free(corners);
}

int main(int argc, char **argv)
{
    if (argc % 2 != 0) {
        fputs("Usage: verify MODEL.json [OPTION VALUE]...\n", stderr);
        return EXIT_FAILURE;
    }
    smalto_error error;
    smalto_options *options = NULL;
    smalto_model *model = NULL;
    smalto_result *result = NULL;

    smalto_status status = smalto_options_new(&options, &error);
    for (int i = 2; status == SMALTO_OK && i < argc; i += 2) {
        status = smalto_options_set(options, argv[i], argv[i + 1], &error);
    }
    if (status == SMALTO_OK) {
        smalto_options_on_progress(options, show_progress, stderr);
        smalto_options_on_cancel(options, is_interrupted, NULL);
        status = smalto_model_load(&model, argv[1], options, &error);
    }
    if (status == SMALTO_OK) {
        signal(SIGINT, on_interrupt);
        status = smalto_verify(&result, model, options, &error);
    }
    if (status == SMALTO_OK) {
        printf("The model is %s.\n", smalto_verdict_name(smalto_result_verdict(result)));
        print_cell(model, result, riskiest_cell(result));
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    smalto_result_free(result);
    smalto_model_free(model);
    smalto_options_free(options);
    return status == SMALTO_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
