/* Verifies a model file with progress and Ctrl-C, and shows its riskiest cell and a failing run.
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
    fprintf(stream, "%s\n", progress->text);
}

static size_t riskiest_cell(const smalto_cells *cells)
{
    size_t riskiest = 0;
    double highest = 0;
    smalto_bounds block[256];
    for (size_t first = 0; first < smalto_cells_count(cells); first += 256) {
        const size_t count = smalto_cells_read(cells, first, 256, NULL, block, NULL, NULL);
        for (size_t i = 0; i < count; i++) {
            if (block[i].lower > highest) {
                highest = block[i].lower;
                riskiest = first + i;
            }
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

static void print_run(const smalto_trace *trace)
{
    const size_t rows = smalto_trace_outcome(trace)->rows;
    const size_t width = smalto_trace_read(trace, SMALTO_TRACE_STATE, NULL);
    double *states = calloc(rows * width, sizeof *states);
    if (states == NULL) {
        return;
    }
    smalto_trace_read(trace, SMALTO_TRACE_STATE, states);
    puts("A run that fails:");
    for (size_t i = 0; i < rows * width; i++) {
        printf("  %g%s", states[i], (i + 1) % width == 0 ? "\n" : "");
    }
    free(states);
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
        print_cell(model, result, riskiest_cell(smalto_result_cells(result)));
        if (smalto_result_counterexample(result) != NULL) {
            print_run(smalto_result_counterexample(result));
        }
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    smalto_result_free(result);
    smalto_model_free(model);
    smalto_options_free(options);
    return status == SMALTO_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
