/* The public table of options, and the functions that belong to no analysis. */
#include "api/client.h"
#include "base/array.h"

static const char *const COMMANDS[] = {"verify", "simulate", "tolerance", "shield",
                                       "export", "check",    "inspect"};

static const smalto_option *row_of(const char *command, const char *name)
{
    const smalto_option *entry = NULL;
    for (size_t i = 0; (entry = smalto_option_at(command, i)) != NULL; i++) {
        if (strcmp(entry->name, name) == 0) {
            break;
        }
    }
    return entry;
}

static bool is_in_help(const char *help, const char *name)
{
    char start[64];
    snprintf(start, sizeof start, "\n  --%s ", name);
    return strstr(help, start) != NULL;
}

TEST(library_options, each_command_has_a_name_once_in_its_help_and_takes_its_defaults)
{
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        smalto_options *options = OPTIONS(COMMANDS[i]);
        const char *help = RUN_SMALTO(COMMANDS[i], "--help").out;
        bool shared = false;
        const smalto_option *entry = NULL;
        for (size_t k = 0; (entry = smalto_option_at(COMMANDS[i], k)) != NULL; k++) {
            CHECK(
                row_of(COMMANDS[i], entry->name) == entry && is_in_help(help, entry->name) &&
                    (entry->shared || !shared) &&
                    (entry->value == NULL) == (entry->kind == SMALTO_OPTION_FLAG) &&
                    entry->help[strlen(entry->help) - 1] == '.' &&
                    (entry->fallback == NULL ||
                     smalto_options_set(options, entry->name, entry->fallback, NULL) == SMALTO_OK),
                "%s --%s", COMMANDS[i], entry->name);
            shared = entry->shared;
        }
        CU_ASSERT(shared);
        smalto_options_free(options);
    }
    CU_ASSERT(smalto_option_at("verfy", 0) == NULL && row_of("check", "horizon") == NULL);
    CU_ASSERT(row_of(NULL, "no-scaling") != NULL && row_of("tolerance", "vary")->required);
    CU_ASSERT_STRING_EQUAL(row_of("tolerance", "values")->help,
                           "How many evenly spaced values the curve has. The default is 11. From 1 "
                           "to 1000.");
    const smalto_option *method = row_of("verify", "method");
    CU_ASSERT(strstr(method->value, "auto|") == method->value &&
              strstr(method->value, "|partition") != NULL);
    CU_ASSERT(strstr(method->help, "unroll suits short horizons") != NULL);
}

TEST(library_options, a_command_decides_what_a_name_means)
{
    smalto_options *any = OPTIONS(NULL, "values", "3", "precision", "0", "runs", "5");
    smalto_options *check = OPTIONS("check", "values", "v.csv");
    CHECK_REFUSED(smalto_options_set(any, "values", "v.csv", &error), "a whole number");
    CHECK_REFUSED(smalto_options_set(any, "json", "true", &error), "smalto_options_for");
    CHECK_REFUSED(smalto_options_set(check, "precision", "0", &error), "above 0");
    CHECK_REFUSED(smalto_options_set(check, "runs", "5", &error), "do not take \"runs\"");
    CHECK_REFUSED(smalto_options_set(check, "--strategy", "s", &error), "mean \"strategy\"");
    smalto_options_free(any);
    smalto_options_free(check);
    CHECK_REFUSED(smalto_options_for(&check, "verfy", &error), "no command \"verfy\"");
    CU_ASSERT(check == NULL && smalto_options_for(&check, NULL, NULL) == SMALTO_ERR_INPUT);
}

TEST(library_options, values_are_read_back_and_unset)
{
    smalto_options *options = OPTIONS(NULL, "set", "p=0.5", "set", "p=1", "flat", "true");
    CU_ASSERT(smalto_options_count(options, "set") == 2 &&
              smalto_options_count(options, "flat") == 1);
    CU_ASSERT_STRING_EQUAL(smalto_options_get(options, "set", 1), "p=1");
    CU_ASSERT(smalto_options_get(options, "set", 2) == NULL &&
              smalto_options_get(options, "aim", 0) == NULL &&
              smalto_options_get(NULL, "set", 0) == NULL &&
              smalto_options_count(options, NULL) == 0);
    CU_ASSERT(smalto_options_set(options, "flat", "false", NULL) == SMALTO_OK &&
              smalto_options_count(options, "flat") == 0);
    CHECK_REFUSED(smalto_options_unset(options, "sett", &error), "did you mean \"set\"");
    CHECK_REFUSED(smalto_options_unset(NULL, "set", &error), "NULL");
    CU_ASSERT(smalto_options_unset(options, "set", NULL) == SMALTO_OK);

    smalto_model *model = client_load(client_dash(), options);
    smalto_result *result = NULL;
    REQUIRE(smalto_verify(&result, model, options, NULL) == SMALTO_OK);
    CU_ASSERT(encloses(smalto_result_worst(result, NULL), 0.25, 1e-9));
    smalto_result_free(result);
    smalto_model_free(model);
    smalto_options_free(options);
}

TEST(library_options, time_counts_from_the_start_that_was_set)
{
    smalto_options *options = OPTIONS(NULL, "time", "1e-9", "runs", "100");
    smalto_model *model = client_load(client_dash(), NULL);
    const char *const stops[] = {"time", "runs"};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        smalto_options_set_start(options, smalto_clock() * (i == 0 ? 0.5 : 1) + 1e6 * (double)i);
        smalto_simulation *simulation = NULL;
        REQUIRE(smalto_simulate(&simulation, model, options, NULL) == SMALTO_OK);
        CU_ASSERT_STRING_EQUAL(smalto_simulation_estimate(simulation)->stopped, stops[i]);
        smalto_simulation_free(simulation);
    }
    smalto_model_free(model);
    smalto_options_free(options);
}

TEST(library_options, a_model_lists_its_names)
{
    smalto_model *model = client_load(client_dash(), NULL);
    static const char *const lasts[] = {"x", "p", "w", "wait", "u"};
    for (smalto_list list = SMALTO_LIST_VARIABLES; list < COUNT_OF(lasts); list++) {
        const size_t count = smalto_model_count(model, list);
        REQUIRE(count == (list == SMALTO_LIST_ACTIONS ? 2 : 1));
        CU_ASSERT_STRING_EQUAL(smalto_model_name(model, list, count - 1), lasts[list]);
        CU_ASSERT(smalto_model_name(model, list, count) == NULL);
    }
    CU_ASSERT(smalto_model_count(model, SMALTO_LIST_FAULTS) == 0 &&
              smalto_model_name(model, (smalto_list)99, 0) == NULL);
    smalto_model_free(model);
    model = client_load("models/walk.json", NULL);
    CU_ASSERT_STRING_EQUAL(smalto_model_name(model, SMALTO_LIST_FAULTS, 0), "");
    smalto_model_free(model);
}

TEST(library_options, text_for_people_stays_text)
{
    CU_ASSERT_STRING_EQUAL(smalto_nearest_name("shiled", COMMANDS, COUNT_OF(COMMANDS)), "shield");
    CU_ASSERT(smalto_nearest_name("zebra", COMMANDS, COUNT_OF(COMMANDS)) == NULL);
    FILE *stream = fopen(test_path("out"), "w");
    REQUIRE(stream != NULL);
    smalto_write_plain(stream, "é\n\033\xFF");
    CU_ASSERT(smalto_write_error(stream, &(smalto_error){SMALTO_ERR_INPUT, "a \"b\""}));
    REQUIRE(fclose(stream) == 0);
    const char *text = test_read(test_path("out"));
    REQUIRE(strstr(text, "é\\x0a\\x1b\\xff{") == text);
    CHECK_MEMBER(strchr(text, '{'), "error.message", "\"a \\\"b\\\"\"");
}

TEST(library_options, every_free_function_accepts_null_and_every_analysis_refuses_it)
{
    smalto_result *result = NULL;
    smalto_simulation *simulation = NULL;
    smalto_tolerance *tolerance = NULL;
    smalto_shielding *shielding = NULL;
    smalto_inspection *inspection = NULL;
    smalto_checklist *checklist = NULL;
    smalto_transport *transport = NULL;
    CHECK_REFUSED(smalto_verify(&result, NULL, NULL, &error), "NULL");
    CHECK_REFUSED(smalto_simulate(&simulation, NULL, NULL, &error), "NULL");
    CHECK_REFUSED(smalto_find_tolerance(&tolerance, NULL, 1, NULL, &error), "from 1 to 32");
    CHECK_REFUSED(smalto_find_tolerance(&tolerance, (smalto_model *[2]){0}, 2, NULL, &error),
                  "NULL");
    CHECK_REFUSED(smalto_make_shield(&shielding, NULL, NULL, &error), "NULL");
    CHECK_REFUSED(smalto_inspect(&inspection, NULL, NULL, &error), "NULL");
    CHECK_REFUSED(smalto_check_file(&checklist, NULL, NULL, &error), "NULL");
    CHECK_REFUSED(smalto_transport_new(&transport, 1, NULL, NULL, NULL, &error), "NULL");
    CU_ASSERT(!result && !simulation && !tolerance && !shielding && !inspection && !checklist &&
              !transport);
    smalto_result_free(result);
    smalto_simulation_free(simulation);
    smalto_tolerance_free(tolerance);
    smalto_shielding_free(shielding);
    smalto_inspection_free(inspection);
    smalto_checklist_free(checklist);
    smalto_transport_free(transport);
}
