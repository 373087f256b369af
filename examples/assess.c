/* Estimates a model's risk, finds how large a constant may be, and saves a shield for it.
 *
 *     cc assess.c $(pkg-config --cflags --libs smalto) -o assess
 *     ./assess MODEL.json NAME=LO:HI FOLDER
 */
#include <smalto/smalto.h>
#include <stdio.h>
#include <stdlib.h>

static bool estimate(const smalto_model *model, smalto_error *error)
{
    smalto_simulation *simulation = NULL;
    if (smalto_simulate(&simulation, model, NULL, error) != SMALTO_OK) {
        return false;
    }
    const smalto_estimate *found = smalto_simulation_estimate(simulation);
    printf("Estimated: %g, likely from %g to %g\n", found->mean, found->interval.lower,
           found->interval.upper);
    smalto_simulation_free(simulation);
    return true;
}

static bool vary(smalto_model *model, const smalto_options *options, smalto_error *error)
{
    smalto_tolerance *tolerance = NULL;
    if (smalto_find_tolerance(&tolerance, &model, 1, options, error) != SMALTO_OK) {
        return false;
    }
    const smalto_limits *limits = smalto_tolerance_limits(tolerance, 0);
    printf("Safe up to %g, and unsafe at %g\n", limits->safe_up_to, limits->unsafe_at);
    for (size_t i = 0; i < limits->points; i++) {
        double value = 0;
        const smalto_totals *point = smalto_tolerance_point(tolerance, 0, i, &value);
        printf("  at %g, %.1f%% of the starts are safe\n", value, 100 * point->safe);
    }
    smalto_tolerance_free(tolerance);
    return true;
}

static bool protect(const smalto_model *model, const smalto_options *options, const char *folder,
                    smalto_error *error)
{
    smalto_shielding *shielding = NULL;
    const bool saved = smalto_make_shield(&shielding, model, options, error) == SMALTO_OK &&
                       smalto_shielding_save(shielding, folder, error) == SMALTO_OK;
    if (saved) {
        printf("Shielded: %s, and failure was avoidable from %.1f%% of the starts\n",
               smalto_verdict_name(smalto_shielding_verdict(shielding)),
               100 * smalto_shielding_avoidable(shielding, NULL));
    }
    smalto_shielding_free(shielding);
    return saved;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("Usage: assess MODEL.json NAME=LO:HI FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    smalto_error error;
    smalto_options *options = NULL;
    smalto_model *model = NULL;
    const bool done = smalto_options_new(&options, &error) == SMALTO_OK &&
                      smalto_options_set(options, "work", "2", &error) == SMALTO_OK &&
                      smalto_options_set(options, "vary", argv[2], &error) == SMALTO_OK &&
                      smalto_model_load(&model, argv[1], options, &error) == SMALTO_OK &&
                      estimate(model, &error) && vary(model, options, &error) &&
                      protect(model, options, argv[3], &error);
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
    }
    smalto_model_free(model);
    smalto_options_free(options);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
